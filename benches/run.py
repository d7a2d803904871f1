"""Runs the benchmarks of docs/performance.md: `benches/python benches/run.py [NAME...]`, after a release build."""

import argparse
import os
import tempfile

import improve
import inference
import latency
import models
import peers
import plots
import scale

BENCHMARKS = {
    "start": latency.start,
    "kernel": latency.kernel,
    "peers": peers.peers,
    "models": models.models,
    "inference": inference.inference,
    "improve": improve.honesty,
    "searches": improve.speed,
    "verbs": scale.verbs,
    "interfaces": scale.interfaces,
    "growth": scale.growth,
    "csv": scale.csv,
    "learning": plots.learning,
    "plots": plots.penguins,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=" ".join(BENCHMARKS))
    for name in parser.parse_args().names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            BENCHMARKS[name]()
