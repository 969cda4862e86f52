#include "backend/registers.h"

enum { FIRST_SLOT_PLACE = 64, CONSTANT_PLACE = -1, OUTGOING_PLACE = -2, SPARE_IN_LOOP = 3, WORD_SIZE = 8 };

/* ---- Live ranges. Positions go up by two: what an exit needs lives to the odd one after its node. */

static void live_until(Node *value, uint32_t position, const Loop *loop) {
    for (; loop && loop->header->start > value->position; loop = loop->outer) position = loop->last->end;
    value->end = MAX(value->end, position);
}

static void note_exit_use(Node *value, const Node *user) {
    if (!value || !(value = node_for_exit(value))->block) return;
    if (!value->is_virtual) {
        live_until(value, user->position + 1, user->block->loop);
        return;
    }
    /* Uses come last first, so the first visit is the one that counts. */
    if (value->end) return;
    value->end = user->position;
    for (Node *store = value->stores; store; store = store->stores) {
        if (store->position && store->position < user->position && !enclosing_allocation(store->inputs[2]))
            note_exit_use(store->inputs[2], user);
    }
}

static void note_use(Graph *graph, Node *value, uint32_t position, const Loop *loop) {
    if (!value || !value->block) return;
    Use *use = graph_alloc(graph, sizeof *use);
    *use = (Use){value->uses, position};
    value->uses = use;
    value->use_count++;
    live_until(value, position, loop);
    Node *owner = derived_pointer_owner(value);
    if (owner && owner->block) live_until(owner, position + 1, loop);
}

static void note_uses(Graph *graph, Node *node) {
    if (node->is_virtual) return;
    for (uint32_t i = 0; i < node->input_count; i++)
        note_use(graph, node->inputs[i], node->position, node->block->loop);
    for (State *state = node->state; state && state->visit != graph->visit; state = state->outer) {
        state->visit = graph->visit;
        for (uint32_t i = 0; i < state->count; i++) note_exit_use(state->entries[i].value, node);
        note_exit_use(state->object, node);
    }
    for (uint32_t i = 0; node == node->block->last && i < node->block->successors.count; i++) {
        uint32_t edge = block_edge_index(node->block, i);
        EACH_NODE(phi, node->block->successors.items[i]->phis) {
            Node *input = phi->inputs[edge];
            note_use(graph, input, node->position + 1, node->block->loop);
            input->phi = phi;
        }
    }
}

void allocator_init(Allocator *allocator, Graph *graph, Assembler *as) {
    *allocator = (Allocator){graph, as, .general = graph->frontend->general_registers,
                             .first_slot = (graph->header_size + graph->outgoing_size) / WORD_SIZE};
    graph_find_loops(graph);
    Node **order = graph_alloc(graph, graph->node_count * sizeof *order);
    uint32_t position = 0, count = 0;
    EACH_BLOCK(block, graph) {
        block->start = position += 2;
        block->facts = NULL;
        EACH_NODE(phi, block->phis) phi->position = position;
        EACH_NODE(node, block->first) {
            node->position = position += 2;
            order[count++] = node;
            if (node->op == IR_CALL && !block->is_cold) LIST_PUSH(graph, &allocator->calls, position);
        }
        block->end = position + 1;
    }
    graph->visit++;
    while (count) note_uses(graph, order[--count]);
}

static uint32_t next_use(const Allocator *allocator, Node *value) {
    for (; value->uses && value->uses->position < allocator->position; value->uses = value->uses->next)
        value->last_use = value->uses->position;
    uint32_t next = value->uses ? value->uses->position : UINT32_MAX;
    const Loop *loop = allocator->block->loop;
    bool comes_around = loop && value->position < loop->header->start && value->last_use >= loop->header->start;
    return comes_around && next > loop->last->end ? loop->last->end + value->last_use - loop->header->start : next;
}

/* ---- Slots */

static int32_t slot_of(Allocator *allocator, Node *value) {
    if (value->slot >= 0) return value->slot;
    uint32_t start = value->position, end = value->end;
    if (value->op == IR_PHI) {
        /* Each edge writes it. */
        VECTOR_EACH (previous, &value->block->predecessors) {
            start = MIN(start, (*previous)->end - 1);
            end = MAX(end, (*previous)->end);
        }
    }
    constexpr uint32_t MAX_SEARCHED_SLOTS = 128;
    bool is_vector = value->rep == REP_VECTOR;
    auto slots = &allocator->slots[is_vector];
    uint32_t *cursor = &allocator->slot_cursors[is_vector];
    if (slots->count <= MAX_SEARCHED_SLOTS) *cursor = 0;
    for (uint32_t i = 0; i < MIN(slots->count, MAX_SEARCHED_SLOTS); i++, *cursor = (*cursor + 1) % slots->count) {
        Slot *slot = &slots->items[*cursor];
        if (slot->end >= start) continue;
        slot->end = end;
        return value->slot = slot->number;
    }
    value->slot = (int32_t)(allocator->first_slot + allocator->slot_count);
    allocator->slot_count += 1 + is_vector;
    LIST_PUSH(allocator->graph, slots, (Slot){value->slot, end});
    return value->slot;
}

static Width slot_width(const Node *value) {
    return value->rep == REP_VECTOR ? WIDTH_V128 : WIDTH_64;
}

static Address slot_address(int32_t slot) {
    return address_at(STACK_REGISTER, slot * WORD_SIZE);
}

/* ---- Registers */

#define EACH_REGISTER(reg, set) \
    for (RegisterSet set_ = (set), reg; set_ && (reg = (RegisterSet)__builtin_ctzll(set_), true); set_ &= set_ - 1)
#define ALL_REGISTERS (allocator->general | FLOAT_REGISTERS)

static RegisterSet class_of(const Allocator *allocator, const Node *value) {
    return value->rep >= REP_FLOAT ? FLOAT_REGISTERS : allocator->general;
}

/* Those of `set` that hold nothing which is needed at `position` or later. */
static RegisterSet free_in(const Assignment *assignment, RegisterSet set, uint32_t position) {
    EACH_REGISTER(reg, set & assignment->occupied) {
        if (assignment->values[reg]->end >= position) set &= ~register_bit(reg);
    }
    return set;
}

static void vacate(Allocator *allocator, Register reg) {
    Node *value = allocator->now.values[reg];
    if (value) value->reg = NO_REGISTER;
    allocator->now.values[reg] = NULL;
    allocator->now.occupied &= ~register_bit(reg);
    allocator->now.unsaved &= ~register_bit(reg);
}

static void save(Allocator *allocator, Register reg) {
    if (!(allocator->now.unsaved & register_bit(reg))) return;
    Node *value = allocator->now.values[reg];
    asm_store(allocator->as, slot_width(value), slot_address(slot_of(allocator, value)), reg);
    allocator->now.unsaved &= ~register_bit(reg);
}

static void assign(Allocator *allocator, Node *value, Register reg, bool is_unsaved) {
    vacate(allocator, reg);
    allocator->now.values[reg] = value;
    allocator->now.occupied |= register_bit(reg);
    allocator->now.unsaved |= is_unsaved ? register_bit(reg) : 0;
    allocator->touched |= register_bit(reg);
    value->reg = reg;
}

/* A preserved register costs a push and a pop, so it is for a value that lives across a call. */
static Register choose(const Allocator *allocator, const Node *value, RegisterSet free) {
    const Assignment *target = value->phi ? value->phi->block->facts : NULL;
    EACH_REGISTER(reg, target ? free & target->occupied : 0) {
        if (target->values[reg] == value->phi) return (Register)reg;
    }
    bool meets_call =
        allocator->next_call < allocator->calls.count && allocator->calls.items[allocator->next_call] < value->end;
    RegisterSet preferred = free & (meets_call ? PRESERVED_REGISTERS : ~(RegisterSet)PRESERVED_REGISTERS);
    return (Register)__builtin_ctzll(preferred ? preferred : free);
}

static Register evict(Allocator *allocator, RegisterSet candidates) {
    Register victim = NO_REGISTER;
    uint32_t furthest = 0;
    EACH_REGISTER(reg, candidates) {
        uint32_t next = next_use(allocator, allocator->now.values[reg]);
        if (next < furthest) continue;
        furthest = next;
        victim = (Register)reg;
    }
    save(allocator, victim);
    allocator->moves++;
    return victim;
}

static Register take(Allocator *allocator, const Node *value, RegisterSet also_free) {
    RegisterSet candidates = class_of(allocator, value) & ~(allocator->locked | allocator->reserved);
    RegisterSet free = free_in(&allocator->now, candidates, allocator->position) | also_free;
    Register reg = free ? choose(allocator, value, free) : evict(allocator, candidates);
    vacate(allocator, reg);
    allocator->touched |= register_bit(reg);
    return reg;
}

void load_constant(Assembler *as, Register to, const Node *constant) {
    if (is_float_register(to)) {
        asm_move_literal(as, slot_width(constant), to, constant->bits, constant->high_bits);
    } else {
        asm_move_immediate(as, to, constant->bits);
    }
}

Register allocator_use(Allocator *allocator, Node *value) {
    if (value->op == IR_FIXED) return (Register)value->bits;
    auto find_pinned = allocator->graph->frontend->find_pinned;
    Register pinned = is_constant(value) && find_pinned ? find_pinned(value) : NO_REGISTER;
    if (pinned != NO_REGISTER) {
        allocator->touched |= register_bit(pinned);
        return pinned;
    }
    Register reg = value->reg;
    if (is_constant(value)) {
        load_constant(allocator->as, reg = take(allocator, value, 0), value);
    } else if (reg == NO_REGISTER) {
        assert(value->slot >= 0);
        assign(allocator, value, reg = take(allocator, value, 0), false);
        asm_load(allocator->as, slot_width(value), reg, slot_address(value->slot));
    }
    allocator->locked |= register_bit(reg);
    return reg;
}

Register allocator_define(Allocator *allocator, Node *node, bool is_separate) {
    RegisterSet dying =
        is_separate ? 0
                    : free_in(&allocator->now, allocator->locked & class_of(allocator, node), allocator->position + 1);
    /* Taking over the first input's register saves a move on a two-address machine. */
    const Node *first = node->input_count ? node->inputs[0] : NULL;
    bool inherits = first && !node->phi && first->reg != NO_REGISTER &&
                    (dying & ~(RegisterSet)PRESERVED_REGISTERS & register_bit(first->reg));
    Register reg = inherits ? first->reg : take(allocator, node, dying);
    allocator_define_in(allocator, node, reg);
    return reg;
}

void allocator_define_in(Allocator *allocator, Node *node, Register reg) {
    assign(allocator, node, reg, true);
    allocator->locked |= register_bit(reg);
}

void allocator_start_node(Allocator *allocator, const Node *node) {
    allocator->position = node->position;
    allocator->locked = 0;
    while (allocator->next_call < allocator->calls.count &&
           allocator->calls.items[allocator->next_call] < node->position)
        allocator->next_call++;
}

void allocator_start_block(Allocator *allocator, BasicBlock *block) {
    EACH_REGISTER(reg, allocator->now.occupied) vacate(allocator, (Register)reg);
    const Assignment *start = block->facts;
    EACH_REGISTER(reg, start ? start->occupied : 0)
    assign(allocator, start->values[reg], (Register)reg, start->unsaved & register_bit((Register)reg));
    allocator->block = block;
    allocator->moves++;
}

/* ---- Parallel moves. A place is a register, a slot plus FIRST_SLOT_PLACE, or a constant. */

typedef struct Move {
    int32_t to, from;
    const Node *value;
} Move;

typedef ARENA_LIST(Move) Moves;

static void add_move(Allocator *allocator, Moves *moves, int32_t to, const Node *value) {
    int32_t from = value == allocator->graph->outgoing ? OUTGOING_PLACE
                   : value->op == IR_FIXED             ? (int32_t)value->bits
                   : is_constant(value)                ? CONSTANT_PLACE
                   : value->reg != NO_REGISTER         ? value->reg
                                                       : value->slot + FIRST_SLOT_PLACE;
    /* A value that is nowhere was made on another path, and is not needed on this one. */
    bool is_nowhere = value->block && value->reg == NO_REGISTER && value->slot < 0;
    bool is_in_place =
        from == to || (value->slot + FIRST_SLOT_PLACE == to && value->slot >= 0 && value->reg != NO_REGISTER &&
                       !(allocator->now.unsaved & register_bit(value->reg)));
    if (!is_in_place && !is_nowhere) LIST_PUSH(allocator->graph, moves, (Move){to, from, value});
}

static void write_move(Allocator *allocator, const Move *move) {
    Assembler *as = allocator->as;
    Width width = slot_width(move->value);
    bool is_to_slot = move->to >= FIRST_SLOT_PLACE;
    Register reg = !is_to_slot ? (Register)move->to : width == WIDTH_V128 ? FLOAT_SCRATCH_REGISTER : SCRATCH_REGISTER;
    if (move->from == OUTGOING_PLACE) {
        asm_load_address(as, reg, address_at(STACK_REGISTER, (int32_t)allocator->graph->header_size));
    } else if (move->from == CONSTANT_PLACE) {
        load_constant(as, reg, move->value);
    } else if (move->from >= FIRST_SLOT_PLACE) {
        asm_load(as, width, reg, slot_address(move->from - FIRST_SLOT_PLACE));
    } else if (is_to_slot) {
        reg = (Register)move->from;
    } else {
        asm_move(as, reg, (Register)move->from);
    }
    if (is_to_slot) asm_store(as, width, slot_address(move->to - FIRST_SLOT_PLACE), reg);
}

static const Move *find_reader(const Moves *moves, int32_t location) {
    for (uint32_t i = 0; i < moves->count; i++) {
        if (moves->items[i].from == location) return &moves->items[i];
    }
    return nullptr;
}

static void write_moves(Allocator *allocator, Moves *moves) {
    while (moves->count) {
        uint32_t before = moves->count;
        for (uint32_t i = moves->count; i-- > 0;) {
            if (find_reader(moves, moves->items[i].to)) continue;
            write_move(allocator, &moves->items[i]);
            moves->items[i] = moves->items[--moves->count];
        }
        if (moves->count < before) continue;
        /* Only cycles are left. */
        int32_t location = moves->items[0].to;
        const Node *value = find_reader(moves, location)->value;
        int32_t temporary = value->rep == REP_VECTOR ? SECOND_FLOAT_SCRATCH_REGISTER : SECOND_SCRATCH_REGISTER;
        write_move(allocator, &(Move){temporary, location, value});
        VECTOR_EACH (move, moves) move->from = move->from == location ? temporary : move->from;
    }
}

void allocator_prepare_call(Allocator *allocator, RegisterSet preserved, Node *const *values, const Register *targets,
                            uint32_t count) {
    RegisterSet lost = ALL_REGISTERS & ~preserved;
    allocator->touched |= lost & PRESERVED_REGISTERS;
    EACH_REGISTER(reg, lost & ~free_in(&allocator->now, lost, allocator->position + 1)) save(allocator, (Register)reg);
    Move room[16];
    Moves moves = {room, 0, COUNT_OF(room)};
    for (uint32_t i = 0; i < count; i++) add_move(allocator, &moves, targets[i], values[i]);
    write_moves(allocator, &moves);
    EACH_REGISTER(reg, lost & allocator->now.occupied) vacate(allocator, (Register)reg);
    allocator->moves++;
}

/* ---- Edges */

static bool is_live_into(const Node *value, const BasicBlock *block) {
    return value && value->position < block->start && value->end >= block->start;
}

static void put_at_start(Allocator *allocator, Assignment *start, Node *value, Register reg, bool is_unsaved) {
    start->values[reg] = value;
    start->occupied |= register_bit(reg);
    start->unsaved |= is_unsaved ? register_bit(reg) : 0;
    allocator->touched |= register_bit(reg);
}

static bool is_placed(const Assignment *start, const Node *value) {
    EACH_REGISTER(reg, start->occupied) {
        if (start->values[reg] == value) return true;
    }
    return false;
}

/* How many registers of a class the loop needs for its own values, beyond those that its phis start in. */
static int count_loop_temporaries(const Allocator *allocator, const Loop *loop, RegisterSet class) {
    uint32_t ends[REGISTER_COUNT];
    int count = 0, limit = __builtin_popcountll(class), phi_count = 0, peak = 0;
    for (const BasicBlock *block = loop->header; block != loop->last->next; block = block->next) {
        for (int list = 0; list < 2 && !block->is_cold; list++) {
            EACH_NODE(node, list ? block->first : block->phis) {
                if (!node->rep || node->is_virtual || class_of(allocator, node) != class) continue;
                for (int i = count; i-- > 0;) {
                    if (ends[i] <= node->position) ends[i] = ends[--count];
                }
                if (count == limit) return limit;
                ends[count++] = node->end;
                peak = MAX(peak, count);
                phi_count += !list && block == loop->header;
            }
        }
    }
    /* One more is for a constant operand. */
    return peak - phi_count + 1;
}

/* Gives a value that the loop does not define a register, if that leaves `spare_count` free. */
static void retain_in_loop(Allocator *allocator, Assignment *start, const Loop *loop, Node *value, int spare_count,
                           bool may_stay_unsaved) {
    RegisterSet free = free_in(start, class_of(allocator, value), 0);
    if (__builtin_popcountll(free) <= spare_count || is_placed(start, value)) return;
    if (loop->has_calls && !(free &= PRESERVED_REGISTERS)) return;
    RegisterSet own = value->reg == NO_REGISTER ? 0 : register_bit(value->reg);
    /* Taking a register that is vacant now avoids a second move. */
    RegisterSet vacant = free_in(&allocator->now, free, loop->header->start);
    put_at_start(allocator, start, value,
                 free & own ? value->reg : (Register)(63 - __builtin_clzll(vacant ? vacant : free)),
                 may_stay_unsaved && (allocator->now.unsaved & own));
}

/* Brings in what the loop uses, so that it is not loaded on every iteration. What merely lives through the loop stays
 * in the registers that it will never need. */
static void preload(Allocator *allocator, Assignment *start, const Loop *loop) {
    int needed[2] = {REGISTER_COUNT, REGISTER_COUNT};
    for (int i = 0; i < 2 && !loop->has_calls; i++)
        needed[i] = count_loop_temporaries(allocator, loop, i ? FLOAT_REGISTERS : allocator->general);
    for (const BasicBlock *block = loop->header; block != loop->last->next; block = block->next) {
        EACH_NODE(node, block->is_cold ? NULL : block->first) {
            for (uint32_t i = 0; i < node->input_count && !node->is_virtual; i++) {
                Node *value = node->inputs[i];
                if (!value || !value->block || value->position >= loop->header->start) continue;
                int count = needed[value->rep >= REP_FLOAT];
                retain_in_loop(allocator, start, loop, value, MIN(count, SPARE_IN_LOOP), count <= SPARE_IN_LOOP);
            }
        }
    }
    EACH_REGISTER(reg, allocator->now.occupied) {
        Node *value = allocator->now.values[reg];
        if (is_live_into(value, loop->header))
            retain_in_loop(allocator, start, loop, value, needed[value->rep >= REP_FLOAT], true);
    }
}

static Assignment *decide_start(Allocator *allocator, BasicBlock *target, uint32_t edge) {
    Assignment *start = graph_alloc(allocator->graph, sizeof *start);
    const Loop *loop = is_loop_header(target) ? target->loop : NULL;
    EACH_REGISTER(reg, loop ? 0 : allocator->now.occupied) {
        Node *value = allocator->now.values[reg];
        if (is_live_into(value, target))
            put_at_start(allocator, start, value, (Register)reg, allocator->now.unsaved & register_bit((Register)reg));
    }
    EACH_NODE(phi, target->phis) {
        RegisterSet free = free_in(start, class_of(allocator, phi), 0);
        Register reg = phi->inputs[edge]->reg;
        if (!free || (loop && __builtin_popcountll(free) <= SPARE_IN_LOOP)) continue;
        if (loop && loop->has_calls && (free & PRESERVED_REGISTERS)) free &= PRESERVED_REGISTERS;
        put_at_start(allocator, start, phi,
                     reg != NO_REGISTER && (free & register_bit(reg)) ? reg : choose(allocator, phi, free), true);
    }
    if (loop) preload(allocator, start, loop);
    return start;
}

static void find_moves(Allocator *allocator, uint32_t successor, Moves *moves) {
    BasicBlock *target = allocator->block->successors.items[successor];
    uint32_t edge = block_edge_index(allocator->block, successor);
    if (!target->facts) target->facts = decide_start(allocator, target, edge);
    /* With one way in, a block takes things as they are. */
    if (target->predecessors.count == 1 && !target->phis) return;
    const Assignment *start = target->facts;
    RegisterSet to_save = allocator->now.unsaved;
    EACH_REGISTER(reg, start->occupied) {
        const Node *value = start->values[reg];
        bool is_own_phi = value->op == IR_PHI && value->block == target;
        add_move(allocator, moves, (int32_t)reg, is_own_phi ? value->inputs[edge] : value);
        if (!is_own_phi && value->reg != NO_REGISTER && (start->unsaved & register_bit((Register)reg)))
            to_save &= ~register_bit(value->reg);
    }
    EACH_REGISTER(reg, to_save) {
        Node *value = allocator->now.values[reg];
        if (is_live_into(value, target))
            add_move(allocator, moves, slot_of(allocator, value) + FIRST_SLOT_PLACE, value);
    }
    EACH_NODE(phi, target->phis) {
        if (!is_placed(start, phi))
            add_move(allocator, moves, slot_of(allocator, phi) + FIRST_SLOT_PLACE, phi->inputs[edge]);
    }
}

bool allocator_edge_has_moves(Allocator *allocator, uint32_t successor) {
    Move room[16];
    Moves moves = {room, 0, COUNT_OF(room)};
    find_moves(allocator, successor, &moves);
    return moves.count;
}

void allocator_take_edge(Allocator *allocator, uint32_t successor) {
    Move room[16];
    Moves moves = {room, 0, COUNT_OF(room)};
    find_moves(allocator, successor, &moves);
    write_moves(allocator, &moves);
}
