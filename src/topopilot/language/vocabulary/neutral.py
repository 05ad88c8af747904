"""Words that change nothing about a workflow. One that might is left out, so that it is asked about."""

from topopilot.workflow.parameters import phrases

_FUNCTION = """
    the, i, me, my, mine, we, us, our, you, your, id, ill, wed, lets, let, be, been, am, have, can, could, would,
    will, shall, should, may, might, must, does, done, there, theres, here, now, next, first, firstly, initially,
    after, before, beforehand, once, already, still, yet, even, ever, very, really, quite, rather, pretty, fairly,
    somewhat, slightly, bit, a bit, a little, a little bit, a touch, a tad, a lot, much, many, some, any,
    anything, something, whatever, whichever, such, own, one, up, down, about, around, roughly, approximately, exactly,
    precisely, say, like, than, along, via, through, across, during, per, new, current, currently, existing,
    previous, go, going, come, able, possible, maybe, perhaps, probably, simply, basically, kind of, sort of, etc,
    e g, i e, eg, ie, namely, specifically, especially, particular, right now, at all, at once, for now, for me,
    for us, well, way, anyway, anyhow, ahead, who, theyre, youd, youll, thing, stuff, at first, to start, to begin,
    to start with, to begin with, start by, begin by, somewhere, anywhere, everywhere, enough, whatsoever, among,
    amongst, yourself, myself, ourselves, someone, somebody, everyone, everybody, anyone, anybody, he, she, his,
    her, him, people, folks, always, often, sometimes, soon, almost, nearly, mostly, mainly, largely,
    generally, typically, obviously, apparently, honestly, frankly, literally, essentially, ideally, preferably,
    hopefully, possibly, indeed, anyways, besides, meanwhile, moreover, furthermore, lastly, secondly, eventually,
    subsequently, accordingly, thus, altogether, overall, somehow, straight, straight away, right away, directly,
    immediately, regarding, concerning, re, wrt, btw, fyi, ps, imo, tbh, in fact, in general, in particular,
    in this case, in that case, in question, by the way, for example, for instance, for a start, for once,
    for starters, for the moment, for the record, for reference, at the moment, at the end, in the end,
    on second look, of it, if possible, if you can, if you would, if you could, if you please, when you can,
    as usual, as such, as requested, so far, so to speak, you know, you see, lets see, lets say, let me, let us,
    gonna, gotta, kinda, sorta, ur, cud, wud, got, became, become, seem, appear, happen, supposed, ought,
    whats more, whenever, wherever, whoever, itd, thatd, thatll, hes, shes, lots, plenty, bunch, or so,
    or thereabouts, sounds fine, sounds like, until, till, percent, lets start with, forgot, forgot to say,
    forgot to mention, any more, to me, to us, at a minimum, at the center of, at the centre of
"""
_COURTESY = """
    please, pls, plz, kindly, thanks, thank you, thx, ty, cheers, ta, hi, hello, hey, yo, morning, good morning,
    afternoon, good, great, nice, nicely, perfect, lovely, awesome, excellent, beautiful, brilliant, wonderful,
    neat, super, better, best, oh, ah, aha, hmm, hm, um, uh, ugh, yikes, wow, whoa, huh, eh, meh, lol, mate, dear,
    appreciate, appreciated, grateful, mind, dont mind, would you mind, wonder, wondering, hoping, hope, curious,
    think, guess, suppose, reckon, love, quick, quickly, asap, today, sensible, reasonable, appropriate, suitable,
    expert, up to you, your call, you decide, know, understand, check, sure thing, no problem, no worries,
    nothing fancy, nothing special, simple, basic, plain, ordinary, regular, normal, proper, properly, clearly,
    easier, easy, handy, useful, helpful, help me, tell, question, favour, favor, work, fine by me, asked, ask,
    request, requested, mentioned, wish, decent, good enough, actual, ready, now then, sir, madam, colleagues,
    greetings, regards, best regards, kind regards, in advance, many thanks, much appreciated, apologies,
    excuse me, pardon, bother you, evening, good evening, good afternoon, night, tonight, tomorrow, monday,
    tuesday, wednesday, thursday, friday, weekend, week, minute, moment, sec, hurry, rush, urgent, urgently,
    no idea, no clue, not sure, unsure, dunno, dont know, do not know, idea, clue, trust, judgement, judgment,
    opinion, advice, recommend, recommended, suggest, decide, decision, choice, preference, favourite, favorite,
    happy, glad, pleased, keen, eager, interesting, amazing, fantastic, terrific, gorgeous, pretty good, sweet,
    splendid, superb, spot on, nicer, prettier, clearer, cleaner look, tidy, elegant, ugly, awful, horrible,
    terrible, bad, worse, worst, poor, garbage, useless, hideous, garish, boring, dull, weird, strange, odd,
    confusing, confused, annoying, distracting, unreadable, illegible, misleading, overwhelming, crowded, blocky,
    pixelated, jagged, blurry, washed out, mush, hairball, spaghetti, chaos, nonsense, overkill, oof, argh, eek,
    hah, haha, ha, phew, gosh, geez, damn, yay, ooh, oooh, hmmm, mm hmm, err no, newbie, beginner, novice,
    new to this, new here, learning, learn, teach, teaching, lecture, course, class project, homework, assignment,
    exam, seminar, conference, journal, manuscript, publication, article, chapter, appendix, presentation, slide,
    proposal, grant, draft, cover, review, referee, collaborator, team, pi, phd, postdoc, research, work on,
    sanity check, double check, verify, confirm that, test, testing, experimenting, playing, first look,
    first pass, overview, glance, glimpse, impression, sense, feel, feeling, insight, intuition, investigate,
    compare notes, curiosity, fun, purpose, reason, goal, aim, task, job, case, situation, context, matter, care,
    worry, worried, sure that, make sure, ensure, remember, recall, note, notice, believe, expect, expected,
    suspect, assume, imagine, intend, intended, plan, planning, trying, attempt, manage, bother, trouble, problem,
    issue, mistake, wrong, fault, true, english, sorry for, sorry to, do me a favour, be so kind, be great,
    be nice, would do, will do, should do, is enough, suffices, sufficient, plenty good, acceptable, convenient,
    colourblind, colorblind, colour blind, color blind, friendly, readable, legible, perceptual,
    perceptually uniform, publication quality, pretty please, assistant, silly, stupid, daft, by hand, by eye,
    yours, manually, interest, of interest, prudent, commit, overdoing, considerably, supplementary, difficult,
    far, fear, afraid, very well, mean, meant, omg, ew, ig, obv, idc, idk, lmao, np, tysm, oh right, oh well, u,
    lost track of, save time, save memory, save space,
    slow, sluggish, fragmented, worth a try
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
    spaced, evenly spaced, equally spaced, equispaced, even spacing, different, several, various, few, couple, handful,
    set of, list, total, consecutive, visible, appear, ordered, order, range, scheme, legend, colorbar, colourbar,
    color bar, colour bar, shaded, noise, wiggle, ripple, clutter, junk, detail, pair, fluctuation, speckle, fog,
    haze, mess, messy, cluttered, busy, rubbish, path, history, basin, hill, cell, lobe, positive, negative,
    content, information, info, layer, disk, computer, contained, comes, live, lie, sit, occur, exist, happen,
    goes, end up, single, individual, available, relevant, nested, spread, distributed, regularly, interval,
    level of, sized, coloured in, colored in, painted, filled in, marked out, style of, form, shape, flavour,
    flavor, variant, variety, instance, copy, limit, limited, restrict, restricted, cap, capped, extend, extended,
    expand, continue, stay, stays, remains, allow, allowed, permit, require, required, adjust, adjusted, tweak,
    update, modify, alter, tune, specify, assign, put in, finish, finished, complete with, deal with, handle,
    obtain, provide, return, yield, deliver, supply, prepare, construct from, establish, discover, search, seek,
    hunt, spot them, look for, point me, tell me, let me know, find out, figure out, belong, belonging, part of,
    member, involved, concerned, related, linked, connected, connect, connecting, attached, matching up, aligned,
    placed, positioned, situated, laid, sitting, lying, living, residing, represent, denote, stand for, stand out,
    pop, correspond, describing, encode, encoded, saved, written, recorded, measured, sampled, exported from,
    generated from, obtained, taken, came, coming, known, so called, aka, jump, hop, step to step, frame to frame,
    between frames, between steps, artifact, artefact, junk points, blip, bump in, jitter, grain, fuzz, crud,
    wobble, stuff like, things like, box, plane, flat, planar, spatial, spatially, volumetric, gridded, structured,
    numerical, numeric, mathematical, physical, scientific, technical, classic, classical, traditional,
    conventional, typical, natural, common, general, generic, straightforward, bare, pure, direct, exact, precise,
    accurate, proper one, actual one, given one, nearby, everywhere else, steep, steepness, slope, terrain like,
    hierarchy, hierarchical, branching, nesting, connectivity, summary, descriptor, signature, glyphs for,
    labelled as, dataset called, file called, filename, file name, subfolder, subdirectory, dir, drive, laptop,
    machine, server, vti file, vtk file, routine, tool, technique, scheme of, implementation, engine, criterion,
    measure, metric, quantity, property, attribute, parameter value, percentage, proportion, sense of, terms,
    respect, regard, fashion, manner, way round, at a time, apiece, item, object, element, wise, gap, orbital lobe,
    join up, linking, wrap, oversegmented, over segmented, initiation, index, bring, split, stretch, impose,
    treatment, doing, light, lightly, gentle, mild, moderate, basis, round, see fit, as you see fit, customary,
    literature, however you, grow, growing, from frame to frame, from step to step, from one step to the next
"""
# What data is about. In a file that has an array of such a name, the name wins.
_SUBJECTS = """
    hurricane, storm, tornado, wind, cloud, weather, ocean, sea, water, air, fluid, wake, cylinder, oscillator,
    damped, mesh, molecule, molecular, electron, charge, density, orbital, brain, mri, ct, diffusion, stress,
    strain, fracture, rock, stone, surface, terrain, height, elevation, intensity, ionization, ionisation, front,
    sensor, measurement, experiment, model, sample, example, demo, project, lab, group, phase space, fastest,
    hottest, coldest, slowest, densest, chemistry, chemist, chemical, bond, bonding, nucleus, nuclei, atomic, dft,
    quantum, qmc, monte carlo, wavefunction, potential, energy, crystal, material, benzene, protein, climate,
    atmosphere, atmospheric, meteorology, meteorological, satellite, radar, rain, cyclone, typhoon, eyewall, eye,
    funnel, twister, optical depth, sst, currents, eddy, oceanography, gulf, basin of, cfd, turbulence, turbulent,
    shedding, vortex street, von karman, inflow, nozzle, plume, pendulum, duffing, dynamical, dynamics, system,
    ode, phase plane, state space, engineering, engineer, mechanics, crack, specimen, roughness, rough, topography,
    topographic, relief, altitude, depth, mountain, white matter, tissue, patient, medical, imaging, neuro,
    scanner, astrophysics, plasma physics, shock, instability, physics, scientist, science, solver output,
    code output, instrument, thermometer, probe, observation, reanalysis, benchmark, warmest, wettest, driest,
    strongest flow, calm, stagnant
"""

NEUTRAL = phrases(",".join([_FUNCTION, _COURTESY, _DESCRIPTIVE, _SUBJECTS]))


NARROWING_ADJECTIVES = phrases("positive, negative, total, potential, mean, steady, unsteady")
"""Neutral, except just before an array or a descriptor."""
REGIONS = phrases("regions, own region, own basin, own cell, own area")
"""Neutral, except where nothing divides the domain."""
NARROWING_NOUNS = phrases("slope, steepness, part, range, noise, fluctuation, fluctuations, roughness, energy")
"""Neutral, except as what is asked for "of" some data."""
