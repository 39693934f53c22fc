/* Schedules with flaws for the explorer to find. The prover sees the race at any timing, so a
 * scenario hides it with values="exact", which needs no proof. */
#include "ref/collectives/patterns/fan.h"
#include "ref/collectives/patterns/local.h"
#include "run/collective.h"

enum {
    RELAY = 1, /* a position, counted from the root */
    STEPS_A_LEAF = 3,
};

static uint32_t rank_at(const tutti_phase *phase, uint32_t position)
{
    return tutti_team_rank(&phase->team, position);
}

/* The relay asks each leaf whether it is ready, and then sends it the data. That lane never waits
 * for the one that receives the data, which is in by then unless the root is late. */
static void relay_step(const tutti_phase *phase, uint32_t lane, uint32_t index, tutti_step *step)
{
    const uint32_t leaf = rank_at(phase, RELAY + 1 + index / STEPS_A_LEAF);
    if (index > 0)
        step->wait = (tutti_wait){0};
    if (lane == 0 && index == 0)
        tutti_step_receive(step, rank_at(phase, 0), phase->result);
    else if (lane == 1 && index % STEPS_A_LEAF == 0)
        step->send_to = leaf;
    else if (lane == 1 && index % STEPS_A_LEAF == 1)
        step->receive_from = leaf;
    else if (lane == 1)
        tutti_step_send(step, leaf, phase->result);
}

static void leaf_step(const tutti_phase *phase, G_GNUC_UNUSED uint32_t lane, uint32_t index,
                      tutti_step *step)
{
    if (index == 0)
        step->receive_from = rank_at(phase, RELAY);
    else if (index == 1)
        step->send_to = rank_at(phase, RELAY);
    else
        tutti_step_receive(step, rank_at(phase, RELAY), phase->result);
}

static void root_step(const tutti_phase *phase, G_GNUC_UNUSED uint32_t lane,
                      G_GNUC_UNUSED uint32_t index, tutti_step *step)
{
    tutti_step_send(step, rank_at(phase, RELAY), phase->result);
}

static void build_hasty_relay(tutti_builder *builder)
{
    const uint32_t ranks = builder->shape->ranks;
    const tutti_team team = tutti_team_from(builder->shape->root, ranks, builder->rank);
    const uint32_t relay_steps = ranks > 2 ? (ranks - 2) * STEPS_A_LEAF : 1;
    tutti_phase phase = {leaf_step, 1, STEPS_A_LEAF, .team = team, .result = builder->own_output};
    if (team.position == 0) {
        tutti_copy(builder, builder->own_input, builder->own_output.start);
        phase.pattern = root_step;
        phase.steps = ranks > 1;
    } else if (team.position == RELAY) {
        phase.pattern = relay_step;
        phase.lanes = ranks > 2 ? 2 : 1;
        phase.steps = relay_steps;
    }
    tutti_builder_add(builder, &phase, relay_steps);
}

/* After a barrier, neighbours greet each other. Of an odd number of ranks, the last turns to rank
 * 0, which has a partner already. */
static void pair_step(const tutti_phase *phase, G_GNUC_UNUSED uint32_t lane,
                      G_GNUC_UNUSED uint32_t index, tutti_step *step)
{
    step->send_to = step->receive_from = (phase->team.position ^ 1) % phase->team.size;
}

static void build_pairs(tutti_builder *builder)
{
    const tutti_phase phase = {pair_step, 1, builder->shape->ranks > 1,
                               .team = tutti_builder_world(builder)};
    tutti_fan_barrier(builder, phase.team, 0);
    tutti_builder_add(builder, &phase, 1);
}

__attribute__((constructor)) static void register_schedules(void)
{
    static const tutti_algorithm hasty_relay = {TUTTI_BROADCAST, "hasty-relay", build_hasty_relay};
    static const tutti_algorithm pairs = {TUTTI_BARRIER, "pairs", build_pairs};
    tutti_algorithm_register(&hasty_relay);
    tutti_algorithm_register(&pairs);
}
