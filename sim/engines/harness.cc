// Clocks a core that Yosys has turned into C++. compiled.py calls this through ctypes.

#include <bitset>
#include <cstdio>
#include <string>
#include <vector>

#include "design.cc"

#include <cxxrtl/cxxrtl_vcd.h>

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

namespace {

struct Word {
    uint64_t data, keep, last, secret, cycle;
};

struct Item {
    const char *name;
    uint32_t *chunks;
    uint64_t width, depth, is_state;
};

// A port or probe of up to 64 bits, whatever C++ type Yosys chose for it. A core may lack it.
struct Pin {
    const cxxrtl::debug_item *item;

    uint64_t get() const {
        if (!item) return 0;
        return item->curr[0] | (item->width > 32 ? uint64_t(item->curr[1]) << 32 : 0);
    }
    void set(uint64_t value) {
        if (!item) return;
        item->next[0] = uint32_t(value);
        if (item->width > 32) item->next[1] = uint32_t(value >> 32);
    }
};

cxxrtl::debug_items list_items(cxxrtl::module &top) {
    cxxrtl::debug_items items;
    top.debug_info(&items, nullptr, "");
    return items;
}

struct Bench {
    cxxrtl_design::p_top top;
    cxxrtl::debug_items items = list_items(top);
    std::vector<Item> listing;
    std::vector<Pin> probes;
    std::vector<uint64_t> probe_counts;
    cxxrtl::vcd_writer vcd;
    FILE *vcd_file = nullptr;
    bool vcd_failed = false;

    Pin pin(const char *name) { return {&items[name]}; }
    Pin optional(const char *name) { return items.count(name) ? pin(name) : Pin{nullptr}; }
    Pin abort = optional("abort"), entropy_data = optional("entropy_tdata");
    Pin entropy_valid = optional("entropy_tvalid"), entropy_ready = optional("entropy_tready");
    Pin clock = pin("aclk"), resetn = pin("aresetn"), zeroize = pin("zeroize");
    Pin in_data = pin("s_axis_tdata"), in_keep = pin("s_axis_tkeep"), in_last = pin("s_axis_tlast");
    Pin in_valid = pin("s_axis_tvalid"), in_ready = pin("s_axis_tready");
    Pin out_data = pin("m_axis_tdata"), out_keep = pin("m_axis_tkeep");
    Pin out_last = pin("m_axis_tlast"), out_user = pin("m_axis_tuser");
    Pin out_valid = pin("m_axis_tvalid"), out_ready = pin("m_axis_tready");

    // Once toggles are counted: each 32 bits of each register, and what they last held.
    std::vector<std::pair<const uint32_t *, uint32_t>> watched;
    uint64_t toggles = 0;

    void count_toggles() {
        for (auto &[bits, before] : watched) {
            if (*bits == before) continue;
            toggles += std::bitset<32>(*bits ^ before).count();
            before = *bits;
        }
    }

    uint64_t cycle = 0;
    bool offering = false, offering_entropy = false, output_stalled = false;
    Word stalled_word = {};

    // An evaluation at the rising edge leaves every wire as it was just before the edge. So one
    // does for a whole cycle, unless the design needs several to settle or a waveform wants more.
    bool settles_at_once = top.eval();
    bool hurried() const { return settles_at_once && !vcd_file; }

    void settle() {
        if (hurried()) {
            top.prev_p_aclk.set(false);
            clock.set(1);
            top.eval();
            return;
        }
        clock.set(0);
        top.step();
        if (vcd_file) vcd.sample(10 * cycle + 5);
    }

    void edge() {
        cycle++;
        if (hurried()) {
            top.commit();
            return;
        }
        clock.set(1);
        top.step();
        if (!vcd_file) return;
        top.step();  // the first step left the wires as they were before the edge
        vcd.sample(10 * cycle);
        vcd_failed |= fwrite(vcd.buffer.data(), 1, vcd.buffer.size(), vcd_file) != vcd.buffer.size();
        vcd.buffer.clear();
    }

    int check_output(const Word &word) {
        bool valid = out_valid.get();
        if (!valid && word.data) return 1;
        bool same = word.data == stalled_word.data && word.keep == stalled_word.keep &&
                    word.last == stalled_word.last && word.secret == stalled_word.secret;
        if (output_stalled && !(valid && same)) return 2;
        output_stalled = valid && !out_ready.get();
        stalled_word = word;
        return 0;
    }
};

}  // namespace

EXPORT Bench *bench_create() {
    Bench *bench = new Bench;
    for (auto &entry : bench->items.table) {
        for (auto &part : entry.second) {
            bool is_ram = part.type == CXXRTL_MEMORY && !bench->items.attrs(entry.first).count("rom_style");
            bool is_register = part.type == CXXRTL_WIRE && (part.flags & CXXRTL_DRIVEN_SYNC);
            bench->listing.push_back(
                {entry.first.c_str(), part.curr, part.width, part.depth, is_ram || is_register});
        }
    }
    return bench;
}

// Returns nonzero if the waveform could not be written whole.
EXPORT int bench_destroy(Bench *bench) {
    int failed = bench->vcd_failed | (bench->vcd_file && fclose(bench->vcd_file));
    delete bench;
    return failed;
}

EXPORT const Item *bench_item(Bench *bench, uint64_t index) {
    return index < bench->listing.size() ? &bench->listing[index] : nullptr;
}

// Call after writing to an item's chunks, so that the next commit does not undo it.
EXPORT void bench_keep_writes(Bench *bench) {
    for (auto &entry : bench->items.table)
        for (auto &part : entry.second)
            if (part.type == CXXRTL_WIRE) std::copy_n(part.curr, (part.width + 31) / 32, part.next);
}

EXPORT void bench_add_probe(Bench *bench, const char *name) {
    bench->probes.push_back(bench->pin(name));
    bench->probe_counts.push_back(0);
}

EXPORT uint64_t bench_probe_count(Bench *bench, uint64_t index) {
    return bench->probe_counts[index];
}

EXPORT void bench_watch_registers(Bench *bench) {
    bench->watched.clear();
    for (const Item &item : bench->listing)
        if (item.is_state && item.depth == 1)
            for (uint64_t n = 0; 32 * n < item.width; n++)
                bench->watched.push_back({item.chunks + n, item.chunks[n]});
}

EXPORT uint64_t bench_toggles(Bench *bench) {
    return bench->toggles;
}

EXPORT int bench_open_vcd(Bench *bench, const char *path) {
    bench->vcd.timescale(1, "ns");
    bench->vcd_file = fopen(path, "wb");
    return !bench->vcd_file;
}

EXPORT void bench_trace(Bench *bench, const char *name) {
    auto &parts = bench->items.at(name);
    for (auto &part : parts) bench->vcd.add(std::string("top ") + name, part, parts.size() > 1);
}

EXPORT void bench_pulse(Bench *bench, int reset, int zeroize, int abort) {
    bench->resetn.set(!reset);
    bench->zeroize.set(zeroize);
    bench->abort.set(abort);
    bench->entropy_valid.set(0);
    bench->in_valid.set(0);
    bench->out_ready.set(0);
    bench->offering = bench->offering_entropy = bench->output_stalled = false;
    bench->settle();
    bench->edge();
}

struct Run {
    Word *input;  // a taken word gets its `cycle`
    uint64_t input_size;
    Word *output;
    uint64_t output_size;
    const uint8_t *stalls;
    uint64_t stalls_size, cycles, until_packet;
    const uint32_t *entropy;
    uint64_t entropy_size;
    uint64_t taken, given, drawn, cycle;  // results
};

// Returns the number of a broken rule of the output port, or 0.
EXPORT int bench_run(Bench *bench, Run *run) {
    Bench &b = *bench;
    b.resetn.set(1);
    b.zeroize.set(0);
    b.abort.set(0);
    int violation = 0;
    bool stop = false;
    for (uint64_t n = 0; n < run->cycles && !stop; n++) {
        uint8_t stall = run->stalls[b.cycle % run->stalls_size];
        b.offering = run->taken < run->input_size && (b.offering || !(stall & 1));
        // Without a word to offer, the pins carry noise that the core must ignore.
        Word offer = b.offering ? run->input[run->taken] : Word{~b.cycle, b.cycle & 0xff, b.cycle & 1, 0, 0};
        b.in_valid.set(b.offering);
        b.in_data.set(offer.data);
        b.in_keep.set(offer.keep);
        b.in_last.set(offer.last);
        b.out_ready.set(!(stall & 2));
        b.offering_entropy = run->drawn < run->entropy_size && (b.offering_entropy || !(stall & 4));
        b.entropy_valid.set(b.offering_entropy);
        b.entropy_data.set(b.offering_entropy ? run->entropy[run->drawn] : uint32_t(~b.cycle));
        b.settle();

        if (b.offering_entropy && b.entropy_ready.get()) {
            run->drawn++;
            b.offering_entropy = false;
        }
        if (b.offering && b.in_ready.get()) {
            run->input[run->taken++].cycle = b.cycle;
            b.offering = false;
        }
        Word word = {b.out_data.get(), b.out_keep.get(), b.out_last.get(), b.out_user.get(), b.cycle};
        violation = b.check_output(word);
        stop = violation;
        if (b.out_valid.get() && b.out_ready.get()) {
            run->output[run->given++] = word;
            stop |= run->given == run->output_size || (word.last && run->until_packet);
        }
        for (size_t i = 0; i < b.probes.size(); i++) b.probe_counts[i] += b.probes[i].get();
        b.edge();
        b.count_toggles();
    }
    run->cycle = b.cycle;
    return violation;
}
