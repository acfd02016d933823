// Passes the rising edge that ends each cycle in which `enable_i` is high. On a chip, a library's cell replaces this.
module soc_clock_gate #(
    parameter bit GATES = 1  // 0 passes every edge, as suits an FPGA
) (
    input  logic clk_i,
    input  logic enable_i,
    output logic clk_o
);
  logic enable_q;

  always_latch if (!clk_i) enable_q = enable_i;

  assign clk_o = GATES ? clk_i && enable_q : clk_i;
endmodule
