// Joins several managers' address channels into one, in turns and without a cycle of delay. An offer is never withdrawn.
module soc_arbiter
  import soc_pkg::*;
#(
    parameter int unsigned MANAGERS = 2
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic [MANAGERS-1:0]   valid_i,
    output logic [MANAGERS-1:0]   ready_o,
    input  burst_t [MANAGERS-1:0] bursts_i,

    input  logic                        room_i,  // may fall only with a handshake
    output logic                        valid_o,
    input  logic                        ready_i,
    output burst_t                      burst_o,
    output logic [$clog2(MANAGERS)-1:0] chosen_o
);
  if (MANAGERS < 2) begin : gen_check_managers
    $error("soc_arbiter: there must be at least 2 MANAGERS");
  end

  typedef logic [$clog2(MANAGERS)-1:0] index_t;
  index_t first_q;

  // The first manager that asks, counting from `first_q` and then from 0.
  always_comb begin
    chosen_o = '0;
    for (int each = MANAGERS - 1; each >= 0; each--) if (valid_i[each]) chosen_o = index_t'(each);
    for (int each = MANAGERS - 1; each >= 0; each--) if (valid_i[each] && each >= 32'(first_q)) chosen_o = index_t'(each);
  end

  assign valid_o = valid_i != '0 && room_i;
  assign burst_o = bursts_i[chosen_o];
  assign ready_o = MANAGERS'(ready_i && room_i) << chosen_o;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) first_q <= '0;
    else if (valid_o) first_q <= chosen_o + index_t'(ready_i);
  end
endmodule
