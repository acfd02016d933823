from systolab import plugins as p


class Sinner(p.Block, name="sinner"):
    hardware = p.Hardware(
        top="sinner",
        registers=[p.Port("fault", "uint8")],
        inputs=[p.Stream.axi("s", "uint8", 4, last=True, keep=True)],
        outputs=[p.Stream.axi("m", "uint8", 4, last=True, keep=True)],
        patience=200,
    )


class Copy(p.Operation, dialect=Sinner, name="copy"):
    copy: p.Result[p.ir.RankedTensorType]
    data: p.Operand[p.ir.RankedTensorType]
    fault: p.Operand[p.ir.IndexType]

    def offload(self, data, fault):
        return p.call("sinner_copy", data, p.size(data, 0), fault, into=data)
