// Runs a netlist on 256 traces at once, a bit of each net for each, and counts what toggles.
// machine.py calls this through ctypes, and owns all the memory.

#include <cstdint>
#include <cstring>

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

namespace {

typedef uint32_t Net;
typedef uint32_t Lanes __attribute__((vector_size(32), aligned(4)));

struct Gate {  // ((a ^ b) & c) ^ d
    Net a, b, c, d;
};

// Consecutive nets of one unit.
struct Run {
    uint32_t unit, first, count;
};

struct Ram {
    Lanes *words;
    // The read enable and address, then the write enables, address and data.
    const Net *pins;
    uint64_t depth, address_bits, width, banks, read_data;
};

// Nets are the constants, then the state, then the gates' outputs in the order to evaluate them.
struct Machine {
    Lanes *nets;
    // The state is the inputs, flip-flops and RAMs' outputs. This is what it takes at the next edge.
    Lanes *next;
    const Net *flip_flops;  // pairs of an input and an output
    const Gate *gates;
    const Run *runs;
    const Ram *rams;
    uint64_t first_gate, flip_flop_count, run_count, ram_count, units;
};

// For each lane, a number that is spread over the planes.
struct Counter {
    static const int PLANES = 24;
    Lanes planes[PLANES];

    void add(Lanes carry, int plane) {
        for (; plane < PLANES; plane++) {
            Lanes above = planes[plane] & carry;
            planes[plane] ^= carry;
            carry = above;
        }
    }

    // Lane n is bit n % 32 of element n / 32.
    void read(uint32_t *counts) const {
        for (int bit = 0; bit < 32; bit++) {
            Lanes total = {};
            for (int plane = 0; plane < PLANES; plane++) total |= (planes[plane] >> bit & 1) << plane;
            for (int element = 0; element < 8; element++) counts[32 * element + bit] = total[element];
        }
    }
};

// Adds 2^LEVEL toggles to the low planes by carry-save adders, and gives what they carry out.
template <int LEVEL, typename Toggle>
__attribute__((always_inline)) inline Lanes fold(Lanes *planes, Toggle &toggle) {
    if constexpr (LEVEL == 0) {
        return toggle();
    } else {
        Lanes a = fold<LEVEL - 1>(planes, toggle), b = fold<LEVEL - 1>(planes, toggle);
        Lanes odd = a ^ b, carry = (a & b) | (odd & planes[LEVEL - 1]);
        planes[LEVEL - 1] ^= odd;
        return carry;
    }
}

// For each net, how many more even lanes than odd ones hold a one, and how many more toggle.
struct Tally {
    int16_t (*excess)[2];
    uint8_t *varies;

    static int of(const uint64_t *words) {
        int count = -128;
        for (int n = 0; n < 4; n++) count += __builtin_popcountll(words[n] ^ 0xAAAAAAAAAAAAAAAA);
        return count;
    }

    // A net that no lane changes holds what was counted when it last changed.
    void operator()(Net net, Lanes now, Lanes changed) const {
        uint64_t values[4], toggles[4];
        memcpy(values, &now, sizeof now);
        memcpy(toggles, &changed, sizeof changed);
        if (!(toggles[0] | toggles[1] | toggles[2] | toggles[3])) return;
        excess[net][0] += of(values);
        excess[net][1] += of(toggles);
        for (uint64_t word : values) varies[net] |= word != -(values[0] & 1);
    }
};

template <typename Value, typename Watch>
void update(Lanes *nets, const Run &run, Counter &counter, Value value, Watch watch) {
    Net net = run.first, end = run.first + run.count;
    auto toggle = [&]() {
        Lanes now = value(net), changed = now ^ nets[net];
        watch(net, now, changed);
        nets[net++] = now;
        return changed;
    };
    const int LEVEL = 5;
    Lanes low[LEVEL];
    memcpy(low, counter.planes, sizeof low);
    while (end - net >= 1 << LEVEL) counter.add(fold<LEVEL>(low, toggle), LEVEL);
    memcpy(counter.planes, low, sizeof low);
    while (net < end) counter.add(toggle(), 0);
}

// Reads nets that every lane must agree on, as a number.
struct Control {
    const Lanes *nets;
    bool agreed = true;

    uint64_t read(const Net *pins, uint64_t count) {
        uint64_t number = 0;
        for (uint64_t n = 0; n < count; n++) {
            uint32_t bit = nets[pins[n]][0] & 1;
            for (int element = 0; element < 8; element++) agreed &= nets[pins[n]][element] == -bit;
            number |= uint64_t(bit) << n;
        }
        return number;
    }
};

bool clock_ram(const Machine &machine, const Ram &ram) {
    Control control{machine.nets};
    const Net *write = ram.pins + 1 + ram.address_bits, *data = write + ram.banks + ram.address_bits;
    uint64_t address = control.read(ram.pins + 1, ram.address_bits);
    if (control.read(ram.pins, 1) && address < ram.depth)
        memcpy(machine.next + ram.read_data, ram.words + address * ram.width, ram.width * sizeof(Lanes));

    uint64_t banks = control.read(write, ram.banks), bank_width = ram.width / ram.banks;
    address = control.read(write + ram.banks, ram.address_bits);
    for (uint64_t bit = 0; banks && address < ram.depth && bit < ram.width; bit++)
        if (banks >> bit / bank_width & 1) ram.words[address * ram.width + bit] = machine.nets[data[bit]];
    return control.agreed;
}

template <typename Watch>
void settle(const Machine &machine, Counter *counters, Watch watch) {
    Lanes *nets = machine.nets, *next = machine.next;
    const Gate *gates = machine.gates - machine.first_gate;
    auto state = [=](Net net) { return next[net]; };
    auto logic = [=](Net net) {
        Gate gate = gates[net];
        return ((nets[gate.a] ^ nets[gate.b]) & nets[gate.c]) ^ nets[gate.d];
    };
    for (uint64_t n = 0; n < machine.run_count; n++) {
        const Run &run = machine.runs[n];
        if (run.first < machine.first_gate) update(nets, run, counters[run.unit], state, watch);
        else update(nets, run, counters[run.unit], logic, watch);
    }
}

}  // namespace

// One cycle. Gives the toggles by unit and lane, and adds to any tally. Returns the number of a
// RAM whose lanes differ in an address or an enable, or else -1.
EXPORT int machine_step(const Machine *machine, Counter *counters, uint32_t *counts,
                        int16_t (*excess)[2], uint8_t *varies) {
    Lanes *nets = machine->nets, *next = machine->next;
    memset(counters, 0, machine->units * sizeof(Counter));
    if (excess) settle(*machine, counters, Tally{excess, varies});
    else settle(*machine, counters, [](Net, Lanes, Lanes) {});
    for (uint64_t unit = 0; unit < machine->units; unit++) counters[unit].read(counts + 256 * unit);

    for (uint64_t n = 0; n < machine->flip_flop_count; n++)
        next[machine->flip_flops[2 * n + 1]] = nets[machine->flip_flops[2 * n]];
    for (uint64_t n = 0; n < machine->ram_count; n++)
        if (!clock_ram(*machine, machine->rams[n])) return n;
    return -1;
}
