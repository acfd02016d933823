// The boot ROM. It is placed and routed with the random words of rom.hex, which systolab then replaces with the
// program, so a change to that program needs no new place and route. A simulator fills it from outside.
module board_rom (
    input  wire        clk_i,
    input  wire [9:0]  index_i,
    output reg  [31:0] word_o
);
  reg [31:0] words[0:1023];

`ifdef SYNTHESIS
  initial $readmemh("rom.hex", words);
`endif

  always @(posedge clk_i) word_o <= words[index_i];
endmodule
