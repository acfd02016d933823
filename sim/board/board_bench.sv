// What `--port sim` simulates: the top level of the bitstream, with an SDRAM on its pins. Only the serial line leaves.
module board_bench #(
    parameter int unsigned MEMORY_BITS = 25,
    parameter int unsigned CLOCK_KHZ   = 50_000
) (
    input  logic clk_i,
    input  logic rst_ni,  // not used: the top level resets itself until its PLL has locked
    input  logic rx_i,
    output logic tx_o
);
  logic sdram_clock, sdram_cke, sdram_cs_n, sdram_ras_n, sdram_cas_n, sdram_we_n;
  logic [12:0] sdram_a;
  logic [1:0] sdram_ba, sdram_dm;
  wire [15:0] sdram_dq;

  /* verilator lint_off PINMISSING */  // LEDs and the like differ from board to board.
  top i_top (
      .clock(clk_i), .rx(rx_i), .tx(tx_o), .sdram_clock, .sdram_cke, .sdram_cs_n, .sdram_ras_n, .sdram_cas_n, .sdram_we_n,
      .sdram_a, .sdram_ba, .sdram_dm, .sdram_dq
  );
  /* verilator lint_on PINMISSING */

  sdram #(.MEMORY_BITS(MEMORY_BITS), .CLOCK_KHZ(CLOCK_KHZ)) i_sdram (
      .clk_i(sdram_clock), .cke_i(sdram_cke), .cs_ni(sdram_cs_n), .ras_ni(sdram_ras_n), .cas_ni(sdram_cas_n),
      .we_ni(sdram_we_n), .address_i(sdram_a), .bank_i(sdram_ba), .mask_i(sdram_dm), .data_io(sdram_dq)
  );

  import "DPI-C" function int unsigned board_rom_word(input int index);

  initial for (int index = 0; index < $size(i_top.i_rom.words); index++) i_top.i_rom.words[index] = board_rom_word(index);

  logic unused;
  assign unused = rst_ni;
endmodule
