"""Printing figures, and ratios beside their targets."""

verdicts = []


def say(what, figure):
    print(f"  {what}: {figure}", flush=True)


def verdict(what, ratio, *, at_least=None, at_most=None):
    met = ratio >= at_least if at_most is None else ratio <= at_most
    target = f"at least {at_least:g}" if at_most is None else f"at most {at_most:g}"
    verdicts.append(f"{'met   ' if met else 'MISSED'} {what}: {ratio:.2f} (target: {target})")
    print(f"  {verdicts[-1]}", flush=True)
