"""Words that change nothing about a workflow. One that might is left out, so that it is asked about."""

from topopilot.workflow.parameters import phrases

_FUNCTION = """
    the, i, me, my, mine, we, us, our, you, your, id, ill, wed, lets, let, be, been, am, have, can, could, would,
    will, shall, should, may, might, must, does, done, there, theres, here, now, next, first, firstly, initially,
    after, before, once, already, still, yet, even, ever, very, really, quite, rather, pretty, fairly, somewhat,
    slightly, bit, a bit, a little, a little bit, a touch, a tad, a lot, much, many, some, any, anything,
    something, whatever, whichever, such, own, one, up, down, about, around, roughly, approximately, exactly,
    precisely, say, like, than, along, via, through, across, during, per, new, current, currently, existing,
    previous, go, going, come, able, possible, maybe, perhaps, probably, simply, basically, kind of, sort of, etc,
    e g, i e, eg, ie, namely, specifically, especially, particular, right now, at all, at once, for now, for me,
    for us, well, way, anyway, anyhow, ahead, who, theyre, youd, youll, thing, stuff, at first, to start, to begin,
    to start with, to begin with, start by, begin by, somewhere, anywhere, everywhere, enough, whatsoever
"""
_COURTESY = """
    please, pls, plz, kindly, thanks, thank you, thx, ty, cheers, ta, hi, hello, hey, yo, morning, good morning,
    afternoon, good, great, nice, nicely, perfect, lovely, awesome, excellent, beautiful, brilliant, wonderful,
    neat, super, better, best, oh, ah, aha, hmm, hm, um, uh, ugh, yikes, wow, whoa, huh, eh, meh, lol, mate, dear,
    appreciate, appreciated, grateful, mind, dont mind, would you mind, wonder, wondering, hoping, hope, curious,
    think, guess, suppose, reckon, prefer, love, quick, quickly, asap, today, sensible, reasonable, appropriate,
    suitable, expert, up to you, your call, you decide, know, understand, check, sure thing, no problem,
    no worries, nothing fancy, nothing special, simple, basic, plain, ordinary, regular, normal, proper, properly,
    clearly, easier, easy, handy, useful, helpful, help me, tell, question, favour, favor, work, fine by me, asked,
    ask, request, requested, mentioned, wish, decent, good enough, actual, ready, now then
"""
_DESCRIPTIVE = """
    named, called, name, given, provided, stored, located, identified, defined, specified, interpreting,
    interpreted, treat, treated, consisting, comprising, consists, made of, composed, resulting, corresponding,
    associated, underlying, respective, detected, found, remaining, surviving, survive, survives, remain, local,
    locally, type, kind, sort, class, category, classified, classify, feature, structure, topology, topological,
    analysis, analyze, analyse, explore, examine, study, visualization, visualisation, rendering, representation,
    chart, graph, format, formatted, value, amount, number, method, algorithm, backend, back end, solver, approach,
    matching, matcher, match, optimal transport, transport, ot, process, procedure, operation, computation,
    calculation, mode, version, factor, location, position, spot, domain, space, region, area, part, time varying,
    time dependent, timevarying, time resolved, unsteady, temporal, steady, static, evenly, equally, uniformly,
    spaced, evenly spaced, equally spaced, equispaced, even spacing, different, several, various, few, couple,
    set of, list, total, consecutive, visible, appear, ordered, order, range, scheme, legend, colorbar, colourbar,
    color bar, colour bar, shaded, noise, wiggle, ripple, clutter, junk, detail, pair, fluctuation, speckle, fog,
    haze, mess, messy, cluttered, busy, rubbish, path, history, basin, hill, cell, lobe, positive, negative,
    content, information, info, layer, disk, computer, contained, comes, live, lie, sit, occur, exist, happen,
    goes, end up, single, individual, available, relevant
"""
# What data is about. In a file that has an array of such a name, the name wins.
_SUBJECTS = """
    hurricane, storm, tornado, wind, cloud, weather, ocean, sea, water, air, fluid, wake, cylinder, oscillator,
    damped, molecule, molecular, atom, electron, charge, density, orbital, brain, mri, ct, diffusion, stress,
    strain, fracture, rock, stone, surface, terrain, height, elevation, intensity, ionization, ionisation, front,
    sensor, measurement, experiment, model, sample, example, demo, project, lab, group, phase space, fastest,
    hottest, coldest, slowest, densest
"""

NEUTRAL = phrases(",".join([_FUNCTION, _COURTESY, _DESCRIPTIVE, _SUBJECTS]))
