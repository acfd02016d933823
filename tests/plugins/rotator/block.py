from systolab import plugins as p


class Rotator(p.Block, name="rotator"):
    hardware = p.Hardware(
        top="wrap_dma",
        files=["hdl/wrap_dma.v"],
        clock="CLK",
        reset="RST",
        reset_level=1,
        control=p.Apb("cfg_{SIGNAL}", address_bits=12, names={"pstrb": None, "pslverr": "cfg_err"}),
        managers=[
            p.Axi(
                "mem_{SIGNAL}",
                address_bits=40,
                data_bits=64,
                id_bits=4,
                writes=False,
                names={"arvalid": "rd_req", "arready": "rd_gnt", "rresp": None},
            )
        ],
        outputs=[p.Stream("q_vld", "q_rdy", [p.Port("q", "int16")])],
        patience=2000,
    )


class Rotate(p.Operation, dialect=Rotator, name="rotate"):
    rotated: p.Result[p.ir.RankedTensorType]
    lines: p.Operand[p.ir.RankedTensorType]
    first: p.Operand[p.ir.IndexType]

    def offload(self, lines, first):
        return p.call("rotator_rotate", lines, p.size(lines, 0), first, into=lines)
