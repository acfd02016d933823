// One sequence for each operation that decompose_aggregates.py breaks up.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @softmax(%op: !transform.any_op {transform.consumed}) {
    %parts = transform.structured.decompose_interface %op : (!transform.any_op) -> !transform.any_op
    transform.yield
  }

  transform.named_sequence @pack(%op: !transform.op<"linalg.pack"> {transform.consumed}) {
    %parts:3 = transform.structured.lower_pack %op : (!transform.op<"linalg.pack">)
      -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    transform.yield
  }

  transform.named_sequence @unpack(%op: !transform.op<"linalg.unpack"> {transform.consumed}) {
    %parts:5 = transform.structured.lower_unpack %op : (!transform.op<"linalg.unpack">)
      -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">, !transform.op<"tensor.collapse_shape">,
          !transform.op<"tensor.extract_slice">, !transform.op<"linalg.copy">)
    transform.yield
  }
}
