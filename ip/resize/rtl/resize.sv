// Resizes an image in main memory by bilinear interpolation. registers.rdl describes its registers.
//
// For each row of the result it reads the two rows of the source around it, and then gives a byte a cycle.
// Those two rows must fit in 16 KiB, less 16 bytes.
module resize (
    input  logic clk_i,
    input  logic rst_ni,
    output logic irq_o,

    input  logic        psel, penable, pwrite,
    input  logic [4:0]  paddr,
    input  logic [31:0] pwdata,
    output logic [31:0] prdata,
    output logic        pready,

    output logic         m_axi_awvalid, m_axi_wvalid, m_axi_wlast, m_axi_bready, m_axi_arvalid, m_axi_rready,
    input  logic         m_axi_awready, m_axi_wready, m_axi_bvalid, m_axi_arready, m_axi_rvalid,
    output logic [31:0]  m_axi_awaddr, m_axi_araddr,
    output logic [7:0]   m_axi_awlen, m_axi_arlen,
    output logic [2:0]   m_axi_awsize, m_axi_arsize,
    output logic [1:0]   m_axi_awburst, m_axi_arburst,
    output logic [127:0] m_axi_wdata,
    output logic [15:0]  m_axi_wstrb,
    input  logic [127:0] m_axi_rdata
);
  localparam logic [4:0] SOURCE = 'h00, DESTINATION = 'h04, ROWS = 'h08, COLUMNS = 'h0c;
  localparam logic [4:0] ROW_STEP = 'h10, COLUMN_STEP = 'h14, START = 'h18, STATUS = 'h1c;

  enum logic [2:0] {IDLE, PLAN, FETCH, BLEND, FINISH} state_q;

  // ---- Registers ----

  logic [31:0] source_q, destination_q, rows_q, columns_q, row_step_q, column_step_q;
  logic [15:0] row_bytes_q;
  logic [7:0] channels_q;
  logic centered_q, writes, starts;

  assign writes = psel && penable && pwrite;
  assign starts = writes && paddr == START && state_q == IDLE;
  assign prdata = 32'(paddr == STATUS && irq_o);
  assign pready = 1'b1;

  always_ff @(posedge clk_i) begin
    if (writes && state_q == IDLE) begin
      case (paddr)
        SOURCE:      source_q <= pwdata;
        DESTINATION: destination_q <= pwdata;
        ROWS:        rows_q <= pwdata;
        COLUMNS:     columns_q <= pwdata;
        ROW_STEP:    row_step_q <= pwdata;
        COLUMN_STEP: column_step_q <= pwdata;
        START:       {centered_q, channels_q, row_bytes_q} <= pwdata[24:0];
        default:     ;
      endcase
    end
  end

  // ---- The walk over the result ----

  logic [15:0] y, x;
  logic [7:0] y_weight, x_weight, channel_q;
  logic has_lower, has_right, is_last_row, is_last_column, flows, ends_pixel, ends_row;

  assign ends_pixel = state_q == BLEND && flows && channel_q == channels_q - 1'b1;
  assign ends_row   = ends_pixel && is_last_column;

  resize_axis i_rows (
      .clk_i, .restart_i(starts), .advance_i(ends_row), .step_i(row_step_q),
      .source_last_i(rows_q[15:0]), .result_last_i(rows_q[31:16]),
      .first_o(y), .has_second_o(has_lower), .weight_o(y_weight), .is_last_o(is_last_row)
  );

  resize_axis i_columns (
      .clk_i, .restart_i(state_q == PLAN), .advance_i(ends_pixel), .step_i(column_step_q),
      .source_last_i(columns_q[15:0]), .result_last_i(columns_q[31:16]),
      .first_o(x), .has_second_o(has_right), .weight_o(x_weight), .is_last_o(is_last_column)
  );

  // ---- Reading two rows, in bursts that end at multiples of 4 KiB ----

  logic [31:0] first_byte;
  logic [27:0] asking_q, last_beat_q, arriving_q;  // addresses of beats
  logic [13:0] below, left, right;
  logic [9:0] word_q;
  logic [3:0] skipped_q;
  logic is_last_burst;

  assign first_byte    = source_q + 32'(y) * 32'(row_bytes_q);
  assign below         = has_lower ? row_bytes_q[13:0] : '0;
  assign is_last_burst = asking_q[27:8] == last_beat_q[27:8];
  assign m_axi_araddr  = {asking_q, 4'd0};
  assign m_axi_arlen   = (is_last_burst ? last_beat_q[7:0] : '1) - asking_q[7:0];
  assign {m_axi_arsize, m_axi_arburst, m_axi_awsize, m_axi_awburst} = {2{3'd4, 2'b01}};
  assign {m_axi_awlen, m_axi_wlast, m_axi_bready, m_axi_rready}     = {8'd0, 3'b111};

  // ---- Blending and writing ----

  logic [7:0] blended;
  logic [1:0] valid_q, last_q;
  logic is_stored;

  assign left  = 14'(skipped_q) + 14'(x * channels_q) + 14'(channel_q);
  assign right = left + (has_right ? 14'(channels_q) : '0);

  resize_blend i_blend (
      .clk_i, .fill_i(m_axi_rvalid), .fill_word_i(word_q), .fill_data_i(m_axi_rdata), .enable_i(flows),
      .offsets_i({right + below, left + below, right, left}), .x_weight_i(x_weight), .y_weight_i(y_weight), .result_o(blended)
  );

  resize_store i_store (
      .start_i(starts), .address_i(destination_q), .valid_i(valid_q[1]), .last_i(last_q[1]), .ready_o(flows),
      .byte_i(blended ^ {centered_q, 7'd0}), .idle_o(is_stored), .*
  );

  always_ff @(posedge clk_i) begin
    if (flows) {valid_q, last_q} <= {valid_q[0], state_q == BLEND, last_q[0], ends_row && is_last_row};
    if (writes && paddr == STATUS && pwdata[0]) irq_o <= 1'b0;
    if (m_axi_arvalid && m_axi_arready) {m_axi_arvalid, asking_q} <= {!is_last_burst, asking_q[27:8] + 1'b1, 8'd0};

    case (state_q)
      IDLE: if (starts) state_q <= PLAN;
      PLAN: begin
        {asking_q, arriving_q, skipped_q} <= {first_byte[31:4], first_byte};
        last_beat_q <= 28'((first_byte + 32'(below) + 32'(row_bytes_q) - 1) >> 4);
        {m_axi_arvalid, word_q, channel_q} <= {1'b1, 18'd0};
        state_q <= FETCH;
      end
      FETCH: if (m_axi_rvalid) begin
        {word_q, arriving_q} <= {word_q + 1'b1, arriving_q + 1'b1};
        if (arriving_q == last_beat_q) state_q <= BLEND;
      end
      BLEND: if (flows) begin
        channel_q <= ends_pixel ? '0 : channel_q + 1'b1;
        if (ends_row) state_q <= is_last_row ? FINISH : PLAN;
      end
      default: if (valid_q == '0 && is_stored) begin
        irq_o   <= 1'b1;
        state_q <= IDLE;
      end
    endcase

    if (!rst_ni) begin
      {irq_o, m_axi_arvalid, valid_q} <= '0;
      state_q <= IDLE;
    end
  end
endmodule
