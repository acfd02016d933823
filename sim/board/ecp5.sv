// Models of the ECP5's primitives that a board's top level uses: the PLL, and the registers and buffers of pins.
/* verilator lint_off DECLFILENAME */
/* verilator lint_off UNUSED */

// The bench's clock already has the design's frequency. The SDRAM's clock lags by half a cycle, not by a quarter.
module EHXPLLL #(
    parameter CLKI_DIV = 1, CLKFB_DIV = 1, FEEDBK_PATH = "",
    parameter CLKOP_DIV = 1, CLKOP_CPHASE = 0, CLKOP_FPHASE = 0, CLKOP_ENABLE = "",
    parameter CLKOS_DIV = 1, CLKOS_CPHASE = 0, CLKOS_FPHASE = 0, CLKOS_ENABLE = "",
    parameter CLKOS2_DIV = 1, CLKOS2_CPHASE = 0, CLKOS2_FPHASE = 0, CLKOS2_ENABLE = ""
) (
    input  logic CLKI, RST, STDBY,
    output logic CLKOP, CLKOS, CLKOS2, LOCK
);
  bit [3:0] locking_q;

  always @(posedge CLKI) if (!LOCK) locking_q <= locking_q + 1'b1;

  assign {CLKOP, CLKOS, CLKOS2, LOCK} = {CLKI, !CLKI, 1'b0, &locking_q};
endmodule

// The clock runs while the PLL locks, so this flip-flop's preset can be synchronous here.
module FD1S3BX (input logic CK, D, PD, output logic Q);
  always_ff @(posedge CK) Q <= PD || D;
endmodule

module IFS1P3BX (input logic SCLK, PD, SP, D, output logic Q);
  always_ff @(posedge SCLK) Q <= D;
endmodule

module OFS1P3BX (input logic SCLK, PD, SP, D, output logic Q);
  always_ff @(posedge SCLK) Q <= D;
endmodule

module ODDRX1F (input logic SCLK, D0, D1, output logic Q);
  assign Q = SCLK ? D0 : D1;
endmodule

module TRELLIS_IO #(parameter DIR = "") (inout wire B, input logic I, T, output logic O);
  assign B = T ? 1'bz : I;
  assign O = B;
endmodule
