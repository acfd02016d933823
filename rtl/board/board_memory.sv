// Serves the chip's AXI4 port from the boot ROM, and from a native port of LiteDRAM that is 16 bits wide.
//
// Any other address gets DECERR, and so does a write to the ROM. Reads and writes take turns at the port, burst by
// burst. LiteDRAM keeps their order, so a write is answered as soon as its last command is queued.
module board_memory
  import board_pkg::*;
#(
    parameter int unsigned BUS_BITS    = 32,
    parameter int unsigned MEMORY_BITS = 25   // of a byte's address in the SDRAM
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic                  m_axi_awvalid, m_axi_wvalid, m_axi_arvalid, m_axi_wlast,
    output logic                  m_axi_awready, m_axi_wready, m_axi_bvalid, m_axi_arready, m_axi_rvalid, m_axi_rlast,
    input  logic [31:0]           m_axi_awaddr, m_axi_araddr,
    input  logic [7:0]            m_axi_arlen,
    input  logic [BUS_BITS-1:0]   m_axi_wdata,
    input  logic [BUS_BITS/8-1:0] m_axi_wstrb,
    output logic [1:0]            m_axi_bresp, m_axi_rresp,
    output logic [BUS_BITS-1:0]   m_axi_rdata,

    output logic [ROM_BITS-3:0] rom_index_o,
    input  logic [31:0]         rom_word_i,   // a cycle later

    output logic                   command_valid_o, command_writes_o,
    input  logic                   command_ready_i,
    output logic [MEMORY_BITS-2:0] command_address_o,
    input  logic                   write_taken_i, read_valid_i,
    output logic [15:0]            write_data_o,
    output logic [1:0]             write_strobe_o,
    input  logic [15:0]            read_data_i
);
  localparam int unsigned HALVES = BUS_BITS / 16;  // of a word, in a beat
  localparam logic [1:0] OKAY = 2'b00, DECERR = 2'b11;

  typedef logic [$clog2(HALVES)-1:0] half_t;
  typedef logic [MEMORY_BITS-2:0] address_t;

  function automatic logic in_sdram(logic [31:0] address);
    return address >> MEMORY_BITS == MEMORY_ADDRESS >> MEMORY_BITS;
  endfunction

  // ---- The port ----

  logic writes_turn_q, wants_read, wants_write, commands_full, reads, writes, ends_read, ends_write;
  address_t read_address_q, write_address_q;

  assign reads  = wants_read && !writes_turn_q && !commands_full;
  assign writes = wants_write && writes_turn_q && !commands_full;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) writes_turn_q <= 1'b0;
    else if (writes_turn_q) writes_turn_q <= !(wants_read && (!wants_write || ends_write));
    else writes_turn_q <= wants_write && (!wants_read || ends_read);
  end

  systolic_fifo #(.WIDTH(MEMORY_BITS), .DEPTH(2)) i_commands (
      .clk_i, .rst_ni, .push_i(reads || writes), .full_o(commands_full),
      .data_i({writes_turn_q, writes_turn_q ? write_address_q : read_address_q}),
      .pop_i(command_valid_o && command_ready_i), .data_o({command_writes_o, command_address_o}), .valid_o(command_valid_o)
  );

  // ---- Reads ----

  logic reading_q, from_sdram_q, from_rom_q, due_full, is_due, is_last_half, steps_locally;
  logic local_valid_q, local_last_q, local_upper_q, local_failed_q, arrives;
  logic [7:0] beats_left_q;
  logic [15:0] local_half;
  half_t arrived_q;

  assign m_axi_arready = !reading_q;
  assign wants_read    = reading_q && from_sdram_q && !due_full;
  assign steps_locally = reading_q && !from_sdram_q && !is_due;
  assign is_last_half  = half_t'(read_address_q) == '1 && beats_left_q == '0;
  assign ends_read     = (reads || steps_locally) && is_last_half;
  assign rom_index_o   = read_address_q[ROM_BITS-2:1];
  assign local_half    = local_failed_q ? '0 : local_upper_q ? rom_word_i[31:16] : rom_word_i[15:0];
  assign arrives       = local_valid_q || (read_valid_i && is_due);

  logic due_is_last;

  systolic_fifo #(.WIDTH(1), .DEPTH(32)) i_due (
      .clk_i, .rst_ni, .push_i(reads), .data_i(is_last_half), .full_o(due_full),
      .pop_i(read_valid_i && is_due), .data_o(due_is_last), .valid_o(is_due)
  );

  always_ff @(posedge clk_i) begin
    if (reads || steps_locally) begin
      read_address_q <= read_address_q + 1'b1;
      if (half_t'(read_address_q) == '1) beats_left_q <= beats_left_q - 1'b1;
    end
    if (!reading_q) begin
      read_address_q <= address_t'(m_axi_araddr >> 1) & ~address_t'(HALVES - 1);
      beats_left_q   <= m_axi_arlen;
      from_sdram_q   <= in_sdram(m_axi_araddr);
      from_rom_q     <= m_axi_araddr >> ROM_BITS == ROM_ADDRESS >> ROM_BITS;
    end
    reading_q <= reading_q ? !ends_read : m_axi_arvalid;

    {local_valid_q, local_last_q, local_upper_q, local_failed_q} <= {steps_locally, is_last_half, read_address_q[0], !from_rom_q};
    if (arrives) begin
      m_axi_rdata <= {local_valid_q ? local_half : read_data_i, m_axi_rdata[BUS_BITS-1:16]};
      m_axi_rlast <= local_valid_q ? local_last_q : due_is_last;
      m_axi_rresp <= local_valid_q && local_failed_q ? DECERR : OKAY;
      arrived_q   <= arrived_q + 1'b1;
    end
    m_axi_rvalid <= arrives && arrived_q == '1;
    if (!rst_ni) {reading_q, local_valid_q, arrived_q, m_axi_rvalid} <= '0;
  end

  // ---- Writes ----

  logic writing_q, to_sdram_q, data_full, has_data, steps;
  logic [1:0] strobe;
  half_t half;

  assign half          = half_t'(write_address_q);
  assign m_axi_awready = !writing_q;
  assign wants_write   = writing_q && to_sdram_q && m_axi_wvalid && !data_full;
  assign steps         = writes || (writing_q && !to_sdram_q && m_axi_wvalid);
  assign m_axi_wready  = steps && half == '1;
  assign ends_write    = m_axi_wready && m_axi_wlast;

  systolic_fifo #(.WIDTH(18), .DEPTH(16)) i_data (
      .clk_i, .rst_ni, .push_i(writes), .data_i({m_axi_wstrb[2*half+:2], m_axi_wdata[16*half+:16]}), .full_o(data_full),
      .pop_i(write_taken_i && has_data), .data_o({strobe, write_data_o}), .valid_o(has_data)
  );

  assign write_strobe_o = has_data ? strobe : '0;

  always_ff @(posedge clk_i) begin
    if (steps) write_address_q <= write_address_q + 1'b1;
    if (!writing_q) begin
      write_address_q <= address_t'(m_axi_awaddr >> 1) & ~address_t'(HALVES - 1);
      to_sdram_q      <= in_sdram(m_axi_awaddr);
    end
    writing_q    <= rst_ni && (writing_q ? !ends_write : m_axi_awvalid);
    m_axi_bvalid <= rst_ni && ends_write;
    m_axi_bresp  <= to_sdram_q ? OKAY : DECERR;
  end
endmodule
