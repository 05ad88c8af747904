"""Things that people ask for and no operation offers, so that they are refused by name, before any question.

An operation that claims one of these words takes it over.
"""

from topopilot.grammar.vocabulary import words_of
from topopilot.workflow.parameters import phrases

_BEYOND = {
    "send or publish anything": """email, e mail, mail, send, post, slack, upload, tweet, publish, submit, dropbox,
        google drive, github, overleaf, whatsapp, text me, notify, ping, fax, print it, print this, share it,
        share this, share the""",
    "run simulations or other programs": """simulate, resimulate, run a simulation, run the simulation,
        rerun the, continue the simulation, extend the simulation, run the solver,
        navier stokes, bash, sudo, command line,
        pip install, install, ssh, paraview, blender, matlab, cron, schedule, compile, in the shell, shell command,
        solve the, the terminal""",
    "change, move or delete your files": """delete the file, delete the folder, delete the original, rename, zip,
        the name of the file,
        compress, overwrite the original, overwrite the input, erase the file, delete all the files,
        delete the files, rm rf, trash, recycle bin""",
    "fetch anything from the internet": """internet, the web, online, url, http, https, scrape, google,
        download the latest, download today, papers, literature search""",
    "predict or learn from data": """predict, forecast the, forecast how, forecast where,
        extrapolate, kalman, principal component, neural, machine learning, deep learning,
        regression, pca, autoencoder, super resolution, upscale, curve fit,
        fit a, train a""",
    "compute statistics or spectra, but for such as 'the time mean' of a series": """fft, fourier,
        spectrum, spectra, wavelet, wavenumber, average,
        median, variance, statistics, stats, correlation, correlate, autocorrelation,
        the integral, entropy, percentile, scatter plot, scatterplot, box plot, boxplot, bar chart,
        pie chart, line plot, line chart, error bars, mode decomposition""",
    "read that as a formula, unlike log(f) or a.vti minus b.vti": """subtract, multiply,
        the difference, the ratio of, negate""",
    "compute that quantity": "hessian, helicity, enstrophy, curvature, anisotropy",
    "resample or reshape fields": "upsample, resample, interpolate, cutaway, warp, extrude",
    "trace that in a flow": """streakline, periodic orbit, limit cycle, closed orbit,
        tractography, fiber, fibre, hyperstreamline""",
    "compute that descriptor": """mapper,
        jacobi set, ridge, skeleton, voronoi,
        convex hull, rips, bader, barycenter, edit distance""",
    "change that about a picture": """lighting, shadow, ray traced, raytraced, photorealistic, watermark, logo, ellipse,
        ellipsoid, superquadric, vr, virtual reality, stereo, hologram, sonify, audio""",
    "zoom or turn by words, but I can set a view or limits, and in the app you can drag and scroll": """zoom in,
        zoom out, rotate it, rotate the view""",
    "write that format": "gif, jpg, jpeg, eps file, powerpoint, pptx, docx, latex, xlsx",
    "write prose": """poem, an essay, an abstract, joke, translate""",
}

BEYOND = {words_of(phrase): what for what, listed in _BEYOND.items() for phrase in phrases(listed)}
