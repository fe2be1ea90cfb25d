"""The token estimate against real o200k counts: `python -m tests.benchmarks.tokens`."""

from statistics import median

from tests.benchmarks.checks import expect, finish
from tests.support.texts import real_tokens, recorded_texts, written_texts
from toolc.runtime.tokens import estimate


def main():
    print(f"{'estimate / real':24}{'texts':>6}{'least':>8}{'median':>8}{'most':>8}")
    for kind, texts in (written_texts() | recorded_texts()).items():
        ratios = [estimate(text) / real_tokens(text) for text in texts]
        figures = "".join(f"{f(ratios):8.2f}" for f in (min, median, max))
        print(f"{kind:24}{len(texts):6}{figures}")
        expect(min(ratios) >= 0.94, f"the estimate of {kind} is at most about 5% under")


if __name__ == "__main__":
    main()
    finish()
