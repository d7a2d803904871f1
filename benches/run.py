"""Runs the benchmarks of docs/performance.md: `benches/python benches/run.py [NAME...]`, after a release build."""

import argparse
import os
import tempfile

import latency
import models
import plots

BENCHMARKS = {"start": latency.start, "memory": latency.memory, "kernel": latency.kernel, "models": models.models, "learning": plots.learning, "plots": plots.penguins}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=" ".join(BENCHMARKS))
    for name in parser.parse_args().names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            BENCHMARKS[name]()
