"""The words that give a request its structure, whatever the operations."""

from enum import Enum, auto

from topopilot.workflow.parameters import phrases


class Cue(Enum):
    # Verbs
    SHOW = auto()
    MARK = auto()
    WANT = auto()
    KEEP = auto()
    LOAD = auto()
    COMPUTE = auto()
    REPLACE = auto()
    SAVE = auto()
    UNDO = auto()
    RESET = auto()
    HELP = auto()
    EXPLAIN = auto()
    INSPECT = auto()
    # References
    FIELD = auto()
    RESULT = auto()
    ORIGINAL = auto()
    UNTOUCHED = auto()
    IT = auto()
    THEM = auto()
    ITS = auto()
    POSSESSIVE = auto()
    SAME = auto()
    COMPONENT = auto()
    AXIS = auto()
    # Links
    A = auto()
    IS = auto()
    AS = auto()
    OF = auto()
    FOR = auto()
    AT = auto()
    TO = auto()
    BY = auto()
    ON = auto()
    UNDER = auto()
    WITH = auto()
    MEANS = auto()
    GUIDED = auto()
    WHERE = auto()
    AND = auto()
    OR = auto()
    BUT = auto()
    SO = auto()
    THEN = auto()
    COMMA = auto()
    STOP = auto()
    RESPECTIVELY = auto()
    # Logic
    NOT = auto()
    WITHOUT = auto()
    REMOVE = auto()
    OFF = auto()
    INSTEAD_OF = auto()
    INSTEAD = auto()
    ONLY = auto()
    ALSO = auto()
    ALL = auto()
    BOTH = auto()
    YES = auto()
    NO = auto()
    CORRECTION = auto()
    BECAUSE = auto()
    NARRATIVE = auto()
    # Amounts
    DEFAULT = auto()
    SIZE = auto()
    BIGGER = auto()
    SMALLER = auto()
    THICKNESS = auto()
    LARGE = auto()
    SMALL = auto()
    DOUBLE = auto()
    HALF = auto()
    TIMES = auto()
    MORE = auto()
    SIGNIFICANT = auto()
    BELOW = auto()
    ABOVE = auto()
    UNIT = auto()
    LAST = auto()
    SECOND = auto()
    FIRST = auto()
    METHOD = auto()
    LABEL = auto()
    COLOR = auto()
    COLORMAP = auto()
    REVERSED = auto()
    LOOKS = auto()
    TIME = auto()
    SERIES = auto()
    WHOLE = auto()
    # Panes
    APART = auto()
    TOGETHER = auto()
    BESIDE = auto()
    LEFT = auto()
    MIDDLE = auto()
    RIGHT = auto()
    ONE_PANE = auto()
    NEW_PANE = auto()
    PANE = auto()
    BEFORE_AND_AFTER = auto()
    # What can be saved
    SCRIPT = auto()
    WORKFLOW = auto()
    PICTURE = auto()
    VIDEO = auto()
    TABLE = auto()
    REPORT = auto()


_SWAPS = "swap places, trade places, switch places, change places, swap sides, switch sides"
_PANES = "pane|panel|view|window|viewport|subplot|scene|plot|picture|figure|image|visualization|visualisation"


def _panes(*adjectives: str) -> str:
    return ", ".join(f"{adjective} {pane}" for adjective in adjectives for pane in _PANES.split("|"))


# Phrases are separated by commas. Apostrophes are dropped, and regular endings (-s, -ed, -ing) are understood.
_PHRASES = {
    Cue.SHOW: """show, shown, display, visualize, visualise, viz, vis, render, draw, drawn, plot, view, see,
        present, map, depict, look at, look like, looks like, have a look at, take a look at, pull up, bring up,
        throw up, put, paint, illustrate, preview, reveal, visualization of, visualisation of, picture of,
        image of, figure of, look of, peek at, eyeball, put up, stick, play, play back, summarize, summarise""",
    Cue.MARK: """mark, highlight, overlay, overlaid, superimpose, pinpoint, indicate, flag, point out, locate,
        place, sprinkle, scatter, dot in, drop in, pin, tag, hang, lay""",
    Cue.WANT: """want, wanna, need, id like, would like, id love, would love, give, gimme, interested in,
        care about, looking for, im after, can i have, could i have, may i have, fancy, lets have, after is,
        looking to, would be nice, would be great, prefer, id prefer, id rather, go for, opt for, stick with,
        stick to, go with, can i get, could i get, get me, can we get, could we get, so i need, so i want,
        so we need, so we want""",
    Cue.KEEP: "keep, kept, leave, retain, preserve",
    Cue.LOAD: """load, open, import, read, read in, access, grab, take, load up, open up, fetch, ingest, pull in,
        i have, ive got, heres, here is""",
    Cue.COMPUTE: """compute, calculate, extract, find, detect, identify, run, perform, apply, execute, generate,
        build, construct, derive, do, make, create, produce, carry out, conduct, work out, determine, carve,
        divide, break, chop, use, using, try, set, go with, pick, choose, select, get""",
    Cue.REPLACE: f"replace, swap, swap out, switch, switch out, change, exchange, substitute, trade, turn, {_SWAPS}",
    Cue.SAVE: "save, export, write, write out, dump, download, store, convert",
    Cue.UNDO: """undo, go back, revert, roll back, rollback, step back, take that back, take it back, put it back,
        back to how it was, back to what it was, back the way it was, back to the previous, back to before,
        change it back, switch back, switch it back, restore the previous, back to what we had, back to what i had,
        back to the last, ctrl z, control z, cmd z, bring it back, bring that back, bring them back, put them back,
        put that back, as it was, like it was, was better, back one, one back, back a step, back one step,
        one step back, return to the previous, return to the last, restore the last, previous picture,
        previous view, previous figure, what we had before, how it was before, go back one step, go back a step,
        go back one turn, go back one""",
    Cue.RESET: """start over, start again, start afresh, start fresh, from scratch, new conversation,
        clear everything, reset everything, clean slate, forget all that, forget all of that, forget everything,
        scrap all that, scrap everything, new picture, new figure, new plot, something else, something different,
        new topic, new question, moving on""",
    Cue.HELP: """help, what can you do, what do you do, what can i do, what can i ask, capabilities,
        how does this work, list the samples, which samples, what samples, samples are there, list samples""",
    Cue.EXPLAIN: """what is a, what is an, whats a, whats an, explain, define, what does, meaning of, what are,
        what is, whats, tell me about""",
    Cue.INSPECT: """inspect, whats in, what is in, whats inside, what is inside, what arrays, which arrays,
        describe, list the arrays, list arrays, how many, count""",
    Cue.FIELD: """field, data, dataset, data set, file, function, directory, folder, grid, snapshot, simulation,
        scan, background, backdrop, underlay, base layer, values, data source""",
    Cue.RESULT: "result, output, outcome, whats left, what is left, what remains, the remainder",
    Cue.ORIGINAL: "original, raw, input, initial",
    Cue.UNTOUCHED: """unsimplified, un simplified, non simplified, unfiltered, untouched, unmodified, unprocessed,
        as is, as it is, as they are, unpruned, noise and all, warts and all, undenoised, every last, unthresholded""",
    Cue.IT: "it, that, this, itself, that one, this one",
    Cue.THEM: "them, those, these, they, ones",
    Cue.ITS: "its, their, whose",
    Cue.SAME: """same, same thing, likewise, ditto, do that, do this, do it, exactly that, repeat, redo, rerun,
        again, identical, as before, like before, what about, how about, as earlier, as last time, as previously,
        i just said, i said, i gave, i just gave, i just asked for, i asked for, i named, i just named,
        i mentioned, i told you, previous one, repeat that, the one for, the one of, one for, that one for,
        once more""",
    Cue.COMPONENT: "component, array, variable, entry, channel, column",
    Cue.AXIS: "x, y, z, horizontal, vertical, xx, xy, yx, yy",
    Cue.A: "a, an",
    Cue.IS: """is, are, which is, thats, represents, representing, contains, containing, holds, holding, has,
        being, defines, lives, sits""",
    Cue.AS: "as",
    Cue.OF: "of, in, from, within, located at, located in, stored in, stored at, belonging to, found in",
    Cue.FOR: "for",
    Cue.AT: "at",
    Cue.TO: "to, into",
    Cue.BY: "by",
    Cue.ON: "on, onto, over, on top of, on top, atop, inside, inside of, against, upon, in front of, embedded in",
    Cue.UNDER: """underneath, beneath, behind, under, for context, as context, in the background, as a backdrop,
        as background, as the background, below""",
    Cue.WITH: """with, w, along with, together with, alongside, plus, as well as, accompanied by, including,
        featuring, combined with""",
    Cue.MEANS: "according to, based on, guided by, driven by, on the basis of, in terms of, by means of, weighted by",
    Cue.GUIDED: "based, guided, driven, weighted, aware, as guidance, as a guide, as the criterion",
    Cue.WHERE: "where, wheres, whereabouts, how, which, what, when, if, whether",
    Cue.AND: "and, n, plus, as well as",
    Cue.OR: "or, nor",
    Cue.BUT: "but, though, although, however, while, whilst, whereas, even though, even if, despite",
    Cue.SO: "so, therefore, hence",
    Cue.THEN: "then, afterwards, after that, finally, followed by",
    Cue.RESPECTIVELY: "respectively, in that order",
    Cue.NOT: """not, dont, doesnt, never, neither, no need, no more, no longer, wont, shouldnt, nothing, needless,
        cant, cannot, dont mean, do not mean, didnt mean, did not mean, isnt, arent, hasnt, havent, wasnt""",
    Cue.WITHOUT: """without, w o, sans, except, except for, excluding, apart from, other than, aside from, minus,
        all but, everything but, anything but, bar, save for, free of, away from, clear of, leaving aside,
        setting aside, barring, excepting, unlike""",
    Cue.REMOVE: """remove, hide, hidden, drop, lose, ditch, delete, get rid of, rid of, take out, take off,
        take away, turn off, switch off, kill, omit, exclude, skip, leave out, leave off, ignore, discard, scrap,
        disable, forget, forget about, never mind, nevermind, nix, erase, clear, throw away, throw out, filter out,
        cut, cut out, stop, avoid, suppress, cancel, bin, toss, eliminate, do without, dont bother,
        dont care about, dont care for, close, dismiss, get rid, be gone, leave them out, remove again, take down,
        unselect, deselect, withdraw, dump it, strip out, strip away, lift, rm, del, hold off on, hold off,
        im done with, i am done with""",
    Cue.OFF: """off, out, away, gone, none, not needed, not necessary, not required, unnecessary, arent needed,
        isnt needed, can go, not wanted, dont matter, doesnt matter, are irrelevant, disabled, removed, hidden,
        excluded, omitted, left out, shouldnt be shown, should not be shown, not be shown, not shown,
        neednt be shown, should go, must go, have to go, not of interest, dont interest me, are not interesting,
        irrelevant, aside, no longer needed, no longer necessary, no longer required, not needed any more,
        not needed anymore, of no interest, can wait""",
    Cue.INSTEAD_OF: """instead of, rather than, in place of, in lieu of, as opposed to, take the place of,
        takes the place of, taking the place of, in the place of""",
    Cue.INSTEAD: "instead, in its place, in their place, this time, back to",
    Cue.ONLY: """only, just, solely, exclusively, alone, nothing but, nothing else, on its own, on their own,
        by itself, by themselves, purely, standalone, nothing underneath, nothing behind, nothing under,
        nothing beneath, nothing more, and thats it, thats all, no other points, no other, no others,
        nothing other, and no more, but nothing else""",
    Cue.ALSO: """also, too, as well, aswell, add, additionally, in addition, include, another, throw in, bring back,
        bring in, back, dont forget, put back, restore, unhide, extra, chuck in, pop in, toss in, turn on,
        switch on, layer, wouldnt hurt, wont hurt, cant hurt, doesnt hurt, why not, one more,
        with them""",
    Cue.ALL: """all, every, everything, each, whole, entire, full, complete, the lot, throughout, all but,
        everything but, all what there is, all there is""",
    Cue.BOTH: "both, each, either, the two",
    Cue.YES: """yes, yeah, yep, yup, y, sure, ok, okay, go on, go ahead, go for it, please do, correct,
        thats right, right, sounds good, looks good, looks right, fine, alright, all right, of course, definitely,
        certainly, absolutely, confirm, confirmed, proceed, why not, aye, do it, do the rest, the rest, yea, ya,
        affirmative, overwrite, k, kk, okey, okie, yeh, ofc""",
    Cue.NO: """no, nope, nah, no thanks, no thank you, negative answer, rather not, not really, no way, not quite,
        not that, not exactly""",
    Cue.CORRECTION: """sorry, i meant, i mean, meant to say, scratch that, strike that, wait, no wait, actually,
        make that, oops, whoops, or rather, on second thought, second thoughts, correction, err, er, typo, my bad,
        my mistake, hang on, hold on, forget that, ignore that, i changed my mind, changed my mind, on reflection,
        better make it, no make it, beg your pardon, forgive me, pardon me, excuse me, apologies, i misspoke,
        slip of the, wanted to say, want to say, should have said, was supposed to be, was meant to be,
        should have been, wrong file, wrong one, wrong array, wrong folder, wrong dataset, wrong field,
        wrong points, wrong kind, other way round, other way around, wrong way round,
        oops i wanted, sorry i wanted, no i wanted""",
    Cue.BECAUSE: """because, since, cause, so that, so i can, so we can, so i, so we, in order to, as i, as we,
        given that, otherwise, this is for, i worry, im worried, i am worried, i suspect,
        before i, before we""",
    Cue.NARRATIVE: """was, were, had, gave, did, used to, last week, last time, last year, last month, yesterday,
        earlier, previously, old, ago, cant see, cannot see, cant tell, cant make out, hard to see, hard to read,
        said, says, told, thinks, suggested, usually, normally, tried, heard, hate, hates, im, i am, we are, youre,
        ive, weve, looks, looked, seems, deadline, colleague, supervisor, advisor, adviser, boss, reviewer,
        professor, student, thesis, paper, talk, poster, slides, meeting, my colleague, labmate, collaborator,
        coworker, co worker, friend, reviewers, referee, tutorial, textbook, someone, somebody, people, everyone,
        he, she, recommended, recommends, suggests, likes, prefers, uses, wants, wanted, insists, complained,
        complains, always, once, originally, already have, already has, have already, took, takes ages, studying,
        has already, already been, dont see, do not see""",
    Cue.DEFAULT: "default, standard, stock, usual, automatic, auto, reset",
    Cue.SIZE: "radius, radii, size",
    Cue.BIGGER: """bigger, larger, enlarge, increase, raise, bump, bump up, higher, too small, too tiny, too low,
        as big, as large, scale up, crank, crank up, finer, thicker, fatter, wider, too thin, as thick, boost,
        grow them""",
    Cue.SMALLER: """smaller, shrink, decrease, reduce, lower, too big, too large, too high, tinier, as small,
        scale down, coarser, thinner, slimmer, narrower, too thick, too fat, dial back, back off""",
    Cue.THICKNESS: "thicker, fatter, wider, too thin, as thick, thinner, slimmer, narrower, too thick, thick, thin",
    Cue.LARGE: "big, large, huge, fat, chunky, thick",
    Cue.SMALL: "small, tiny, little, thin",
    Cue.DOUBLE: "double, twice",
    Cue.HALF: "half, halve",
    Cue.TIMES: "times, fold, a factor of",
    Cue.MORE: """more, less, fewer, too many, too few, too much, too noisy, too busy, too cluttered,
        too aggressive, harder, further, stronger, weaker, gentler, not enough, too strong, too crowded, too messy""",
    Cue.SIGNIFICANT: """main, major, significant, important, prominent, persistent, real, meaningful, robust,
        dominant, strong, key, noisy, spurious, insignificant, minor, weak, low persistence, high persistence""",
    Cue.BELOW: "below, less than, under, smaller than, lower than, weaker than, shallower than, at most, at maximum",
    Cue.ABOVE: """above, more than, greater than, at least, over, higher than, bigger than, larger than, exceeding,
        exceeds, further than, farther than, further apart than, farther apart than, longer than, beyond""",
    Cue.UNIT: """degree, deg, kelvin, celsius, pa, hpa, pascal, mbar, millibar, metre, meter, m s, mm, cm, km, ev,
        hartree, seconds, unit, k, m, °, ° c""",
    Cue.LABEL: """figure, fig, table, slide, page, section, chapter, run, case, experiment, sample, patient,
        subject, test, trial, version, part, question, exercise, task, reviewer, referee, attempt, day, week""",
    Cue.METHOD: "method, algorithm, backend, solver, approach, technique, filter, tracker, matcher, scheme",
    Cue.FIRST: "first, next",
    Cue.SECOND: "second, third",
    Cue.LAST: "last, top, other, final, latest",
    Cue.COLOR: "color, colour, recolor, recolour, tint",
    Cue.COLORMAP: """colormap, colourmap, color map, colour map, cmap, palette, color scheme, colour scheme,
        color scale, colour scale, colorscale, lut, color table, colour table, colour ramp, color ramp""",
    Cue.REVERSED: "reverse, invert, inverse, flip, upside down, backwards, the other way round, the other way around",
    Cue.LOOKS: "setting, style, styling, appearance, parameter, option, look",
    Cue.TIME: "over time, through time, across time, in time, animate, animated, with time, temporally",
    Cue.WHOLE: """full data, full dataset, full data set, whole data, whole dataset, whole data set, entire data,
        entire dataset, full resolution, all the data, all of the data, full grid, whole grid, full size,
        full field, whole field, full domain, whole domain, full volume, whole volume, uncropped,
        original resolution, native resolution, full res""",
    Cue.SERIES: """run, series, sequence, time series, simulation, duration, time range, time span, period, thing,
        way, length, time, timeline, dataset, folder, directory""",
    Cue.APART: f"""side by side, sidebyside, next to each other, next to one another, beside each other,
        beside one another, alongside each other, adjacent, split view, split screen, split layout, split them,
        split it, separate, separately, compare, comparison, compared, versus, vs, left and right, in a row,
        left to right, juxtapose, apart, one each, pane each, panel each, view each, one pane each,
        panes, panels, views, windows, viewports, subplots,
        one beside the other, one next to the other, {_SWAPS},
        {_panes("their own", "different", "side by side", "each in its own")}""",
    Cue.TOGETHER: f"""together, overlapping, on top of each other, on top of one another, all in one,
        same pane, same panel, same view, same window, same scene, {_panes("in the same", "single")}""",
    Cue.BESIDE: "next to, beside, by the side of, adjacent to, to the side, on the side, at the side, next door",
    Cue.LEFT: f"""left, on the left, to the left, at the left, left hand, left side, lhs, left hand side,
        {_panes("left", "first")}""",
    Cue.MIDDLE: f"in the middle, middle, {_panes('middle')}",
    Cue.RIGHT: f"""right, on the right, to the right, at the right, right hand, right side, rhs, right hand side,
        {_panes("right")}""",
    Cue.ONE_PANE: f"in one, pane one, panel one, pane 1, {_panes('one')}",
    Cue.NEW_PANE: f"""in another, in the other, in a second, in a third,
        {_panes("another", "a separate", "its own", "second", "third", "the other")},
        {_panes("neighbouring", "neighboring")}, new pane, new panel, new view, new window,
        pane two, pane three, panel two, panel three, pane 2, pane 3""",
    Cue.PANE: "pane, panel, window, viewport, subplot, layout, scene",
    Cue.BEFORE_AND_AFTER: "before and after, before after, with and without, before vs after, before versus after",
    Cue.SCRIPT: "script, python script, python, code, python code, py",
    Cue.WORKFLOW: "workflow, pipeline, json, workflow file",
    Cue.PICTURE: "picture, image, screenshot, png, figure, pic",
    Cue.VIDEO: "video, movie, mp4, animation, film, clip",
    Cue.REPORT: "html, html report, handout, a report, the report, report as html",
    Cue.TABLE: "csv, table, spreadsheet, vtk, vtp, vti",
}

GRAMMAR = {cue: phrases(listed) for cue, listed in _PHRASES.items()}

VERBS = (Cue.SHOW, Cue.MARK, Cue.WANT, Cue.KEEP, Cue.LOAD, Cue.COMPUTE, Cue.REPLACE, Cue.SAVE, Cue.REMOVE)
PLACES = (Cue.LEFT, Cue.MIDDLE, Cue.RIGHT, Cue.ONE_PANE, Cue.NEW_PANE, Cue.BESIDE)
OUTPUTS = (Cue.REPORT, Cue.SCRIPT, Cue.WORKFLOW, Cue.PICTURE, Cue.VIDEO, Cue.TABLE)
