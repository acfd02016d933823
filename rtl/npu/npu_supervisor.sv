// Keeps the first error, watches for a stall, and sees a restart through.
//
// `halt_o` holds the engines in reset, and makes the AXI ports wind down. It lasts from an error or a restart
// until the restart has found both ports idle. `clear_o` is high for all of the restart.
// A rewind is a halt of one cycle, which takes the idle engines back to their state after a reset.
module npu_supervisor
  import npu_isa_pkg::*, npu_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input error_e [ENGINES:0] errors_i,  // by engine_e

    input logic        pending_i,
    input logic        progress_i,
    input logic [23:0] patience_i,

    input  logic restart_i,
    input  logic rewind_i,
    input  logic ports_idle_i,
    output logic halt_o,
    output logic clear_o,

    output error_e  error_o,
    output engine_e engine_o
);
  logic [23:0] stalled_q;
  logic stalls_q;  // a cycle late, since progress is gathered from all over the chip

  always_ff @(posedge clk_i) begin
    stalls_q  <= rst_ni && pending_i && !progress_i && !halt_o;
    stalled_q <= stalls_q ? stalled_q + 1'b1 : '0;

    if (!rst_ni || restart_i) begin
      // A reset passes through a restart too, which gives the pipelines without a reset of their own time to empty.
      {halt_o, clear_o} <= '1;
      error_o  <= NO_ERROR;
      engine_o <= LOAD;
    end else if (clear_o) begin
      if (ports_idle_i) {halt_o, clear_o} <= '0;
    end else if (error_o == NO_ERROR && halt_o) begin
      if (ports_idle_i) halt_o <= 1'b0;
    end else if (!halt_o) begin
      halt_o <= rewind_i;
      if (stalls_q && stalled_q >= patience_i) {halt_o, error_o, engine_o} <= {1'b1, WATCHDOG, NO_ENGINE};
      for (int engine = ENGINES; engine >= 0; engine--) begin
        if (errors_i[engine] != NO_ERROR) {halt_o, error_o, engine_o} <= {1'b1, errors_i[engine], 2'(engine)};
      end
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      assert (halt_o || (!clear_o && error_o == NO_ERROR))
      else $error("an error or a restart does not halt the engines");
      assert (halt_o || !$past(halt_o) || $past(error_o == NO_ERROR && ports_idle_i))
      else $error("a halt ended with an error, or before both ports were idle");
      assert (!$past(!rst_ni || restart_i) || (clear_o && error_o == NO_ERROR))
      else $error("a reset or a restart did not clear the error");
      assert (!$past(rst_ni && !restart_i && error_o != NO_ERROR) || {error_o, engine_o} == $past({error_o, engine_o}))
      else $error("the first error was not kept");
    end
  end
`endif
endmodule
