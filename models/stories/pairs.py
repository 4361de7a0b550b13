"""Compares two sketches: what they share, where they differ, and whether they contradict."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Ints
from models.compiled import inlined, kernel
from models.stories.lexicon import (
    COMMENT,
    DAILY,
    DOLLARS,
    FILING,
    IN_TITLE,
    MAX_WEIGHT,
    NAME,
    NEGATED,
    OF_COMPANY,
    PERCENT,
    PERIOD,
    PLAIN,
    RUPEES,
)
from models.stories.sketches import Sketch, hashed

DAY = 24 * 60
_TRADING_DAY = 14 * 60
_LEAD_WEIGHT = 0.6  # of a word in the lead, beside one in the title
_RARE = 9
_USUAL_OTHER_TOPIC = 0.4  # stands in where a model gives no topics
# A company has one set of results in a week, few deals, and any number of vague stories.
_RESULTS = hashed("results")
_RARE_EVENTS = tuple(map(hashed, ("leadership", "deal", "rating")))
_VAGUE = tuple(map(hashed, ("other", "business", "market", "roundup", "tip", "advice")))


# What is known of a new article and an old one. Words leave out the names of companies.
FEATURES = (
    "title_cosine",  # of the titles' words, weighted by rarity
    "text_cosine",  # of the titles' and leads' words
    "plain_cosine",  # the same, unweighted
    "letter_cosine",  # of the titles' runs of four letters
    "new_covered",  # the share of the new title's weight that the old article has
    "old_covered",
    "new_missing",  # the root of the weight that it lacks
    "old_missing",
    "shared_names",  # the root of the weight of the shared words in either title
    "shared_actions",  # the same, for words that aren't names
    "actions_covered",  # the greater share of a title that the other has, leaving out shared names
    "rarest_shared",
    "new_names_missing",
    "both_miss_names",
    "covered_but_names",  # the lesser share covered, leaving out missing names
    "lead_share",  # of the shorter lead's own words that the other has, or -1 without two
    "companies_shared",
    "same_company",  # in both titles
    "new_company_missing",  # a company in the title that the other article doesn't name
    "old_company_missing",
    "no_companies",
    "title_figures",  # how many are shared
    "all_figures",
    "figures_differ",  # each title has a figure of one unit that the other article lacks
    "amounts_differ",
    "periods_differ",
    "lead_figures_differ",
    "sides_differ",  # such as "rises" and "falls"
    "one_negated",
    "one_is_comment",
    "daily",  # how many of the two are reports of prices
    "days",
    "same_source",
    "both_filed",  # each title is a name and a subject, from the same source
    "same_class",
    "same_topic",  # the product of the topics' probabilities, if they agree
    "other_topic",  # and if they don't
    "same_rare_event",
    "same_vague_topic",
    "same_company_and_topic",
    "same_company_and_results",
    "same_company_and_vague_topic",
    "risk_gap",
    "least_risk",
)
PAIR = np.dtype([(name, np.float32) for name in FEATURES])
Pairs = NDArray[np.void]
Pair = Any  # one record, as a kernel sees it


@inlined
def _place(value: float, step: float) -> float:
    """The place of the last digit that may be exact: 100 for 4,500, and 10 for 500."""
    digits = round(value / step)
    while digits >= 100 and digits % 10 == 0:
        digits, step = digits // 10, step * 10
    return step


@inlined
def _same_figure(a: Sketch, i: int, b: Sketch, j: int) -> bool:
    """Equal, or the one is the other rounded or cut short."""
    unit, other_unit = a.units[i] & ~IN_TITLE, b.units[j] & ~IN_TITLE
    x, y = a.values[i], b.values[j]
    if x == y and unit != other_unit:
        return bool(min(unit, other_unit) == PLAIN and max(unit, other_unit) != PERIOD)
    if unit != other_unit or unit in (PLAIN, PERIOD) or x == y:
        return bool(x == y)
    # A small percentage is likely a rate of interest, and 6.25% is not 6%.
    if abs(x - y) >= min(x, y) * (0.01 if unit == PERCENT and x < 10 else 0.05):
        return False
    step, other_step = _place(x, a.steps[i]), _place(y, b.steps[j])
    coarse, excess = (step, y - x) if step > other_step else (other_step, x - y)
    return bool(coarse > 2 * min(step, other_step) and -0.501 * coarse <= excess < 0.999 * coarse)


@inlined
def _figures(a: Sketch, b: Sketch) -> tuple[int, int, int, int]:
    """Of a's title, then its lead: how many telling figures b has, and the units of the rest."""
    title = lead = title_lacks = lead_lacks = 0
    for i in range(a.figure_count):
        unit, value, is_shared = a.units[i] & ~IN_TITLE, a.values[i], False
        for j in range(b.figure_count):
            is_shared |= _same_figure(a, i, b, j)
        is_date = unit == PERIOD or (unit == PLAIN and (value <= 31 or 1990 < value < 2100))
        if a.units[i] & IN_TITLE:
            title += is_shared and not is_date
            title_lacks |= (not is_shared) << unit
        else:
            lead += is_shared and not is_date
            lead_lacks |= (not is_shared) << (PERIOD if is_date else unit)
    return title, lead, title_lacks, lead_lacks


class _Overlap(NamedTuple):
    """How much of one sketch's words another has. Sums are of weights unless they say."""

    title: float
    covered: float  # of the title, anywhere in the other
    names_covered: float
    names_missing: float
    title_squares: float
    title_products: float
    squares: float
    products: float
    plain_squares: float
    plain_products: float
    names: float
    actions: float
    rarest: float
    lead: float
    lead_covered: float
    company_words: float  # how many rare words of its companies the other has as plain words


@inlined
def _overlap(a: Sketch, b: Sketch) -> _Overlap:
    title = covered = names_missing = title_squares = title_products = squares = products = 0.0
    plain_squares = plain_products = names = actions = rarest = lead = lead_covered = words = 0.0
    j, names_covered = 0, 0.0
    for i in range(a.term_count):
        term: Any = np.int64(a.terms[i])
        while j < b.term_count - 1 and b.terms[j] >> 8 < term >> 8:
            j += 1
        other: Any = np.int64(b.terms[j]) if b.terms[j] >> 8 == term >> 8 else 0
        weight = float(term & MAX_WEIGHT)
        if (term | other) & OF_COMPANY:
            is_telling = term & OF_COMPANY and term & NAME and weight >= _RARE
            words += 1 if is_telling and other and not other & OF_COMPANY else 0
            continue
        ours = 1.0 if term & IN_TITLE else _LEAD_WEIGHT
        theirs = 1.0 if other & IN_TITLE else _LEAD_WEIGHT if other else 0.0
        squares, products = squares + (weight * ours) ** 2, products + weight**2 * ours * theirs
        plain_squares, plain_products = plain_squares + ours**2, plain_products + ours * theirs
        if term & IN_TITLE:
            title, title_squares = title + weight, title_squares + weight**2
            covered += weight if other else 0
            title_products += weight**2 if other & IN_TITLE else 0
            names_covered += weight if term & other & NAME else 0
            names_missing += weight if term & NAME and not other else 0
        else:
            lead, lead_covered = lead + weight, lead_covered + (weight if other else 0)
        if other and (term | other) & IN_TITLE:
            is_name = term & other & NAME != 0
            names, actions = names + weight * is_name, actions + weight * (not is_name)
            rarest = max(rarest, weight)
    of_title = (title, covered, names_covered, names_missing, title_squares, title_products)
    of_all = (squares, products, plain_squares, plain_products)
    return _Overlap(*of_title, *of_all, names, actions, rarest, lead, lead_covered, words)


@inlined
def _companies(a: Sketch, b: Sketch) -> tuple[int, bool, bool]:
    """How many of a's companies b has; whether one is in both titles, or in a's and not in b."""
    shared, in_both, is_missing = 0, False, False
    for i in range(a.company_count):
        other = 0
        for j in range(b.company_count):
            other |= b.companies[j] if a.companies[i] >> 8 == b.companies[j] >> 8 else 0
        shared += other != 0
        in_both |= a.companies[i] & other & IN_TITLE != 0
        is_missing |= a.companies[i] & IN_TITLE != 0 and other == 0
    return shared, in_both, is_missing


@inlined
def _bits(number: int) -> int:
    count = 0
    while number:  # which compiles to one instruction
        number, count = number & (number - 1), count + 1
    return count


@inlined
def _cosine(products: float, squares: float, other_squares: float) -> float:
    return float(products / max(np.sqrt(squares * other_squares), 1e-6))


@kernel
def compare(new: Sketch, old: Sketch, choices: Ints, pair: Pair) -> None:
    """Fill in the features of `pair`."""
    ours, theirs = _overlap(new, old), _overlap(old, new)
    new_title, new_lead, new_units, new_lead_units = _figures(new, old)
    old_title, old_lead, old_units, old_lead_units = _figures(old, new)
    shared, same_company, new_lacks = _companies(new, old)
    old_lacks = _companies(old, new)[2]
    # A short name, such as "Aadhar Housing", may not be known as the company's.
    is_shortened = ours.company_words + theirs.company_words > 0
    same_company |= is_shortened
    sides_differ = False
    for choice in choices:
        one, other = new.signs & choice, old.signs & choice
        sides_differ |= one != 0 and other != 0 and one & other == 0
    sure = new.topic_probability * old.topic_probability
    same_topic = sure * (new.topic == old.topic)
    shorter = ours if ours.lead < theirs.lead else theirs
    pair.title_cosine = _cosine(ours.title_products, ours.title_squares, theirs.title_squares)
    pair.text_cosine = _cosine(ours.products, ours.squares, theirs.squares)
    pair.plain_cosine = _cosine(ours.plain_products, ours.plain_squares, theirs.plain_squares)
    shared_runs = new_runs = old_runs = 0
    for at in range(len(new.runs)):
        shared_runs += _bits(new.runs[at] & old.runs[at])
        new_runs, old_runs = new_runs + _bits(new.runs[at]), old_runs + _bits(old.runs[at])
    pair.letter_cosine = _cosine(float(shared_runs), float(new_runs), float(old_runs))
    pair.new_covered = ours.covered / max(ours.title, 1)
    pair.old_covered = theirs.covered / max(theirs.title, 1)
    pair.new_missing = np.sqrt(ours.title - ours.covered)
    pair.old_missing = np.sqrt(theirs.title - theirs.covered)
    pair.shared_names = np.sqrt(ours.names)
    pair.shared_actions = np.sqrt(ours.actions)
    pair.actions_covered = max(
        (ours.covered - ours.names_covered) / max(ours.title - ours.names_covered, 1),
        (theirs.covered - theirs.names_covered) / max(theirs.title - theirs.names_covered, 1),
    )
    pair.rarest_shared = ours.rarest
    pair.new_names_missing = np.sqrt(ours.names_missing)
    pair.both_miss_names = np.sqrt(min(ours.names_missing, theirs.names_missing))
    pair.covered_but_names = min(
        ours.covered / max(ours.title - ours.names_missing, 1),
        theirs.covered / max(theirs.title - theirs.names_missing, 1),
    )
    pair.lead_share = shorter.lead_covered / shorter.lead if shorter.lead else -1.0
    pair.companies_shared = min(shared + is_shortened, 2)
    pair.same_company = same_company
    pair.new_company_missing = new_lacks and not ours.company_words
    pair.old_company_missing = old_lacks and not theirs.company_words
    pair.no_companies = new.company_count + old.company_count == 0
    pair.title_figures = min(max(new_title, old_title), 2)
    pair.all_figures = min(new_title + new_lead, old_title + old_lead, 3)
    pair.figures_differ = new_units & old_units & ~(1 << PERIOD) != 0
    pair.amounts_differ = new_units & old_units & (1 << RUPEES | 1 << DOLLARS) != 0
    pair.periods_differ = new_units & old_units & 1 << PERIOD != 0
    pair.lead_figures_differ = new_lead_units & old_lead_units != 0
    pair.sides_differ = sides_differ
    pair.one_negated = (new.signs ^ old.signs) & NEGATED != 0
    pair.one_is_comment = (new.signs ^ old.signs) & COMMENT != 0
    pair.daily = (new.signs & DAILY != 0) + (old.signs & DAILY != 0)
    pair.days = abs(new.minute - old.minute) / DAY
    pair.same_source = new.source == old.source != 0
    pair.both_filed = pair.same_source and new.signs & old.signs & FILING != 0
    pair.same_class = new.label == old.label
    pair.same_topic = same_topic
    pair.other_topic = sure - same_topic if sure else _USUAL_OTHER_TOPIC
    pair.same_rare_event = same_topic * (new.topic in _RARE_EVENTS)
    pair.same_vague_topic = same_topic * (new.topic in _VAGUE)
    pair.same_company_and_topic = same_company * same_topic
    pair.same_company_and_results = same_company * same_topic * (new.topic == _RESULTS)
    pair.same_company_and_vague_topic = same_company * pair.same_vague_topic
    pair.risk_gap = abs(new.risk_probability - old.risk_probability)
    pair.least_risk = min(new.risk_probability, old.risk_probability)


@inlined
def contradicts(pair: Pair) -> bool:
    """Whether two articles can't be one story, whatever else they share.

    Reports of one story often differ in a figure or a verb. In titles that are otherwise alike,
    that difference is the news.
    """
    alike = pair.title_cosine
    # Results come as standalone and consolidated, each with its own figures.
    is_corroborated = pair.title_figures or pair.same_company_and_results
    return bool(
        (pair.new_company_missing and pair.old_company_missing)
        or (pair.daily == 2 and pair.days * DAY > _TRADING_DAY)
        or (alike > (0.2 if pair.same_company else 0.4) and pair.sides_differ)
        or (alike > 0.4 and pair.periods_differ)
        or (alike > 0.6 and pair.amounts_differ and not is_corroborated)
        or (alike > 0.8 and pair.one_negated)
        or (alike > 0.9 and pair.figures_differ)
        or (pair.text_cosine > 0.8 and pair.lead_figures_differ and not is_corroborated)
        or (pair.covered_but_names > 0.95 and pair.both_miss_names >= np.sqrt(_RARE))
        # Two filings are one only if either says all that the other does.
        or (pair.both_filed and max(pair.new_covered, pair.old_covered) < 0.9)
        or (pair.both_filed and 0 <= pair.lead_share < 0.25)
    )


@inlined
def shares_only_names(pair: Pair) -> bool:
    """Whether two articles are about one firm or person, with no sign of being about one event."""
    same_event = pair.same_topic - pair.same_vague_topic
    is_unlike = pair.actions_covered < 0.15 and not pair.all_figures and same_event < 0.25
    return bool(pair.shared_names and is_unlike)
