// VexRiscv, with its two Wishbone buses bridged to AXI4 and to the register bus. See docs/soc.md.
//
// A write to a register window waits until every earlier store has been answered, and so does a read of the core's own
// page. Reading that page's first word waits for `irq_i` instead, and the core's clock stops meanwhile.
// A write to that page waits for nothing, and appears on `trace_o`.
module soc_core
  import soc_pkg::*;
#(
    parameter int unsigned BUS_BYTES    = 16,
    parameter logic [31:0] BOOT_ADDRESS = RESET_VECTOR,
    parameter bit          GATES_CLOCKS = 1
) (
    input  logic   clk_i,
    input  logic   rst_ni,
    input  logic   irq_i,
    output logic   asleep_o,
    output trace_t trace_o,
    output fault_t fault_o,  // the first; VexRiscv takes no bus error, so from then on its data bus hangs

    output logic        register_valid_o,
    output access_t     register_o,
    input  logic        register_ack_i, register_failed_i,
    input  logic [31:0] register_data_i,

    // The instruction cache is reader 0, and the data cache reader 1.
    output logic [1:0]             ar_valid_o,
    input  logic [1:0]             ar_ready_i,
    output burst_t [1:0]           ar_o,
    input  logic [1:0]             r_valid_i,
    input  logic [8*BUS_BYTES-1:0] r_data_i,
    input  logic                   r_failed_i,

    output logic                   aw_valid_o, w_valid_o,
    input  logic                   aw_ready_i, w_ready_i, b_valid_i, b_failed_i,
    output burst_t                 aw_o,
    output logic [8*BUS_BYTES-1:0] w_data_o,
    output logic [BUS_BYTES-1:0]   w_strobe_o
);
  logic clk, fetches, fetch_ack, accesses, requests, load_ack, store_ack, own_ack;
  logic [31:0] fetch_address, fetch_data, load_data, oldest_write;
  access_t access;

  assign {fetch_address[1:0], access.address[1:0]} = '0;

  /* verilator lint_off PINCONNECTEMPTY */  // The bridge needs no hint of a burst, and STB implies CYC.
  VexRiscv i_cpu (
      .clk, .reset(!rst_ni), .externalResetVector(BOOT_ADDRESS),
      .timerInterrupt(1'b0), .softwareInterrupt(1'b0), .externalInterruptArray(32'(irq_i)),
      .iBusWishbone_STB(fetches), .iBusWishbone_ADR(fetch_address[31:2]),
      .iBusWishbone_ACK(fetch_ack), .iBusWishbone_DAT_MISO(fetch_data), .iBusWishbone_ERR(1'b0),
      .iBusWishbone_CYC(), .iBusWishbone_WE(), .iBusWishbone_DAT_MOSI(), .iBusWishbone_SEL(),
      .iBusWishbone_CTI(), .iBusWishbone_BTE(),
      .dBusWishbone_STB(accesses), .dBusWishbone_ADR(access.address[31:2]), .dBusWishbone_WE(access.writes),
      .dBusWishbone_DAT_MOSI(access.data), .dBusWishbone_SEL(access.strobe),
      .dBusWishbone_ACK(load_ack || store_ack || own_ack || (register_ack_i && !register_failed_i)),
      .dBusWishbone_DAT_MISO(access.address[31] ? register_data_i : load_data), .dBusWishbone_ERR(1'b0),
      .dBusWishbone_CYC(), .dBusWishbone_CTI(), .dBusWishbone_BTE()
  );
  /* verilator lint_on PINCONNECTEMPTY */

  logic to_memory, to_own_page, sleeps, overlaps, stores_idle;
  logic [1:0] readers_idle;

  assign requests         = accesses && !fault_o.valid;
  assign to_memory        = requests && !access.address[31];
  assign to_own_page      = requests && access.address[31:16] == CORE_PAGE;
  assign register_valid_o = requests && !to_memory && !to_own_page && (stores_idle || !access.writes);
  assign register_o       = access;
  assign sleeps           = to_own_page && !access.writes && access.address[15:0] == '0;
  assign asleep_o         = sleeps && !irq_i;
  assign own_ack          = to_own_page && (access.writes || (sleeps ? irq_i : stores_idle));
  assign trace_o          = '{valid: to_own_page && access.writes, channel: access.address[6:2], data: access.data};

  soc_clock_gate #(.GATES(GATES_CLOCKS)) i_gate (
      .clk_i, .enable_i(!rst_ni || !asleep_o || fetches || !stores_idle || readers_idle != '1), .clk_o(clk)
  );

  // A fetch from where there is no memory is no fault yet, since the core may never execute it.
  soc_block_reader #(.BUS_BYTES(BUS_BYTES)) i_instructions (
      .clk_i(clk), .rst_ni, .request_i(fetches), .address_i(fetch_address), .ack_o(fetch_ack), .data_o(fetch_data),
      .may_fetch_i(1'b1), .written_i(1'b0), .forget_i(1'b0), .idle_o(readers_idle[0]),
      .ar_valid_o(ar_valid_o[0]), .ar_ready_i(ar_ready_i[0]), .ar_o(ar_o[0]), .r_valid_i(r_valid_i[0]), .r_data_i
  );

  // The firmware learns of another manager's writes by reading a register.
  soc_block_reader #(.BUS_BYTES(BUS_BYTES)) i_loads (
      .clk_i(clk), .rst_ni, .request_i(to_memory && !access.writes), .address_i(access.address),
      .ack_o(load_ack), .data_o(load_data), .idle_o(readers_idle[1]),
      .may_fetch_i(!overlaps), .written_i(store_ack), .forget_i(requests && !to_memory && !access.writes),
      .ar_valid_o(ar_valid_o[1]), .ar_ready_i(ar_ready_i[1]), .ar_o(ar_o[1]), .r_valid_i(r_valid_i[1]), .r_data_i
  );

  soc_write_buffer #(.BUS_BYTES(BUS_BYTES)) i_stores (
      .clk_i(clk), .request_i(to_memory && access.writes), .access_i(access), .ack_o(store_ack),
      .overlaps_o(overlaps), .idle_o(stores_idle), .oldest_o(oldest_write), .*
  );

  always_ff @(posedge clk) begin
    if (!rst_ni) fault_o <= '0;
    else if (!fault_o.valid) begin
      if (b_valid_i && b_failed_i) fault_o <= '{1'b1, 1'b1, oldest_write};
      else if (r_valid_i[1] && r_failed_i) fault_o <= '{1'b1, 1'b0, ar_o[1].address};
      else if (register_ack_i && register_failed_i) fault_o <= '{1'b1, access.writes, access.address};
    end
  end
endmodule
