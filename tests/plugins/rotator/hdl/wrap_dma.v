// Reads lines of four halfwords, critical word first, and sends the halfwords on in the order of their arrival.
// 0x0 BASE, 0x4 FIRST (0 to 3), 0x8 LINES (a write starts it; it reads how many are left).
module wrap_dma (
    input CLK, input RST,
    input cfg_PSEL, input cfg_PENABLE, input cfg_PWRITE, input [11:0] cfg_PADDR, input [31:0] cfg_PWDATA,
    output [31:0] cfg_PRDATA, output cfg_PREADY, output cfg_err,
    output reg rd_req, input rd_gnt, output [39:0] mem_ARADDR, output [7:0] mem_ARLEN, output [2:0] mem_ARSIZE,
    output [1:0] mem_ARBURST, output [3:0] mem_ARID,
    input mem_RVALID, output mem_RREADY, input [63:0] mem_RDATA, input mem_RLAST, input [3:0] mem_RID,
    output q_vld, input q_rdy, output [15:0] q
);
  reg [31:0] base, lines;
  reg [1:0] first, lane;
  reg waited;
  wire write = cfg_PSEL && cfg_PENABLE && cfg_PREADY && cfg_PWRITE;

  assign cfg_PREADY = waited && !(cfg_PWRITE && lines != 0);
  assign cfg_PRDATA = lines;
  assign cfg_err = write && cfg_PADDR == 4 && cfg_PWDATA > 3;
  assign {mem_ARADDR, mem_ARLEN, mem_ARSIZE, mem_ARBURST, mem_ARID} = {8'd0, base[31:3], first, 1'b0, 8'd3, 3'd1, 2'd2, lines[3:0]};
  assign {q_vld, mem_RREADY} = {mem_RVALID, q_rdy};
  assign q = mem_RID == lines[3:0] ? mem_RDATA[16*lane+:16] : 16'hdead;

  always @(posedge CLK) begin
    waited <= cfg_PSEL && cfg_PENABLE;
    if (rd_gnt) rd_req <= 0;
    if (write && cfg_PADDR == 0) base <= cfg_PWDATA;
    if (write && cfg_PADDR == 4) {first, lane} <= {2{cfg_PWDATA[1:0]}};
    if (write && cfg_PADDR == 8) {lines, rd_req} <= {cfg_PWDATA, |cfg_PWDATA};
    if (mem_RVALID && mem_RREADY) begin
      lane <= lane + 1;
      if (mem_RLAST) {base, lines, rd_req} <= {base + 32'd8, lines - 32'd1, lines > 1};
    end
    if (RST) {lines, rd_req} <= 0;
  end
endmodule
