"""A random walk over a core with key slots, beside a model of what each slot must hold."""

import random
from collections import Counter

from pqhdl.hdl import Status
from pqhdl.hdl.stream.protocol import SlotUse
from pqhdl.sim.engines.link import STALL_ENTROPY, STALL_INPUT, STALL_OUTPUT, to_words
from pqhdl.sim.host import command_for
from support.cores import flip


def spoiled(bench, key):
    """``key``, changed so that its input check fails."""
    if bench.set.startswith("ml-dsa"):
        return key[:128] + b"\xff" + key[129:]
    if bench.set.startswith("ml-kem"):
        return flip(key, 8 * (len(key) - 64))
    end = len(key) - bench.operations["decaps"].results[0].size  # of FrodoKEM's S
    return key[: end - 2] + b"\x00\x40" + key[end:]


class Walk:
    """Its keys are those of each set's examples. A slot is modelled as a set and a secret key."""

    def __init__(self, benches, seed):
        self._benches, self._random = benches, random.Random(seed)
        self.design, self.link = benches[0].design, benches[0].link
        self.slots, self.seen = {}, Counter()
        self._answers = {}

    def step(self):
        choose, bench = self._random.choice, self._random.choice(self._benches)
        op = choose([op for op in self.design.commands if op.set == bench.set])
        slot = choose(range(1, self.design.slots + 1)) if op.slot else 0
        if op.slot is SlotUse.READS and self.slots and self._random.random() < 0.7:
            slot = choose(sorted(self.slots))
            bench = next(each for each in self._benches if each.set == self.slots[slot][0])
            op = choose(
                [o for o in self.design.commands if (o.set, o.slot) == (bench.set, op.slot)]
            )
        fault = choose([None] * 5 + ["abort", "abort", "length", "key", "slot"])
        self.run(bench, op, slot, fault)

    def run(self, bench, op, slot, fault=None):
        operands, results, key = self._exchange(bench, op, slot)
        status = Status.DONE if results is not None else Status.NOTHING_HELD
        if fault == "slot":
            slot, status = (
                self._random.randrange(self.design.slots + 1, 256),
                Status.UNKNOWN_COMMAND,
            )
        elif fault == "length" and (fixed := [n for n, f in enumerate(op.operands) if f.size]):
            n = self._random.choice(fixed)
            size = self._random.choice([op.operands[n].size + 1, op.operands[n].size // 2])
            operands[n], status = (operands[n] * 2)[:size], Status.BAD_LENGTH
        elif fault == "key" and op.name == "load_key":
            operands, status = [spoiled(bench, key)], Status.BAD_KEY
        self.link.stalls, self.link.entropy = self._stalls(), []
        if self.design.has_entropy_port and self._random.random() < 0.5:
            for n in (
                n for n, f in enumerate(op.operands) if f.random and f.size == len(operands[n])
            ):
                self.link.offer_entropy(len(operands[n]), lambda _, coins=operands[n]: coins)
                operands[n] = b""

        answer = [bytes([status]) + bytes(7), *(results if status == Status.DONE else [])]
        self.link.send([command_for(op, self.design.operations, slot), *operands])
        words = [(word.data, word.keep) for packet in answer for word in to_words(packet)]
        if fault == "abort":
            given = self._abort(len(words))
            assert given == words[: len(given)], (op.set, op.name)
            whole = given == words
        else:
            assert [self.link.receive() for _ in answer] == answer, (op.set, op.name, slot, fault)
            whole = True
        self.seen[op.slot.name, status.name if whole else "aborted"] += 1
        if status == Status.DONE and whole and op.slot is SlotUse.FILLS:
            self.seen["replaced"] += slot in self.slots
            self.slots[slot] = bench.set, key
        elif status == Status.DONE and op.slot is SlotUse.ERASES:
            self.slots.pop(slot, None)
            if not whole:  # which may or may not have begun
                self.run(bench, op, slot)

    def check_slots(self):
        """Each slot serves the key that it should, and no other set."""
        for slot in range(1, self.design.slots + 1):
            for bench in self._benches:
                users = (op for op in self.design.commands if op.slot is SlotUse.READS)
                for op in [op for op in users if op.set == bench.set][:1]:
                    self.run(bench, op, slot)

    def _exchange(self, bench, op, slot):
        """Its operands, its results if it can succeed, and any key that it puts in a slot."""
        examples = bench.examples(self._random.randrange(2))
        if op.slot is SlotUse.ERASES:
            return [], [], None
        if op.slot is SlotUse.FILLS:
            coins, (public_key, key) = examples["keygen"]
            return (list(coins), [public_key], key) if op.results else ([key], [], key)
        operands, results = examples[op.name]
        if not op.slot:
            return list(operands), results, None
        held_set, key = self.slots.get(slot, (None, None))
        if held_set != op.set:
            return operands[1:], None, None
        if op.name.startswith("sign"):  # the example that has this key takes few attempts
            pairs = (bench.examples(seed)[op.name] for seed in range(2))
            operands, results = next(pair for pair in pairs if pair[0][0] == key)
            return operands[1:], results, None
        if (key, operands[1]) not in self._answers:
            self._answers[key, operands[1]] = bench.model.decaps(key, operands[1])
        return operands[1:], [self._answers[key, operands[1]]], None

    def _stalls(self):
        chance, ports = self._random.choice([0, 0, 0.3]), (STALL_INPUT, STALL_OUTPUT, STALL_ENTROPY)
        stalls = (sum(p for p in ports if self._random.random() < chance) for _ in range(97))
        return bytes(stalls)

    def _abort(self, words):
        """Most often just around the answer's last word, where a key takes its slot."""
        link = self.link
        if self._random.random() < 0.4:
            link.run(self._random.randrange(1, 3000))
        else:
            wanted = words - self._random.randrange(3)
            while len(link.given) < wanted or not link.taken:
                link.run(max(1, wanted - len(link.given)))
            link.run(self._random.choice([0, 0, 1, 2, 100]))
        given = [(word.data, word.keep) for _, word in link.given]
        link.abort()
        return given
