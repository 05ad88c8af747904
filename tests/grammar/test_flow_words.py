"""Requests about flows, as their users word them."""

import pytest
from grammar.talking import assert_plans, assert_runs, is_draft, last_reply, planning

EDDY, WAKE = (
    "LoadVectorField(path='eddy.vti', arrays=['u', 'v'])",
    "LoadVectorField(path='sample:wake', arrays=['u', 'v'])",
)
ABC = "LoadVectorField(path='sample:abc', arrays=['velocity'])"
REQUESTS = {
    "show the vortices of eddy.vti; 0.05": f"{EDDY} | ComputeVortices(fraction=0.05) | EmbedSegmentation()",
    "find the eddies in eddy.vti at 5% of the largest Q, coloured by circulation": (
        f"{EDDY} | ComputeVortices(fraction=0.05) | EmbedSegmentation(color_by='circulation')"
    ),
    "show the vortices of eddy.vti with threshold 0.1; only the clockwise ones": (
        f"{EDDY} | ComputeVortices(fraction=0.1, turning='clockwise') | EmbedSegmentation()"
    ),
    "track the vortices of sample:wake, fraction 0.1": (
        f"{WAKE} | ComputeVortices(fraction=0.1) | TrackRegions() | EmbedTracks()"
    ),
    "show the vortex centers of eddy.vti": (
        f"{EDDY} | ComputeVectorCriticalPoints(kinds=['center', 'spiral-source', 'spiral-sink']) | EmbedPoints()"
    ),
    "show the Q-criterion isosurface of sample:abc at 0.5": (
        f"{ABC} | ComputeVortexCriterion(kind='q') | ComputeIsocontours(values=[0.5]) | EmbedIsocontours()"
    ),
    "show the Okubo-Weiss parameter of eddy.vti": (
        f"{EDDY} | ComputeVortexCriterion(kind='okubo-weiss') | EmbedScalarField()"
    ),
    "show the vortex cores of sample:abc longer than 2": f"{ABC} | ComputeVortexCores(min_length=2) | EmbedCurves()",
    "show the backward FTLE of sample:wake over 5 steps from step 10, dt 1": (
        f"{WAKE} | ComputeFTLE(direction='backward', start=10, steps=5, time_step=1) | EmbedScalarField()"
    ),
    "show the backward FTLE of sample:wake for steps 3 to 9, dt 1": (
        f"{WAKE} | PickSteps(first=3, last=9) | ComputeFTLE(direction='backward', time_step=1) | EmbedScalarField()"
    ),
    "show the xy component of the gradient of sample:abc": (
        f"{ABC} | ComputeGradient() | ExtractComponent(component='xy') | EmbedScalarField()"
    ),
    "show the Laplacian of the vorticity of eddy.vti": (
        f"{EDDY} | ComputeVorticity() | ComputeLaplacian() | EmbedScalarField()"
    ),
    "show the streamlines of sample:wake minus [0.18, 0]": (
        f"{WAKE} | Calculate(expression='f - [0.18, 0]') | ComputeStreamlines() | EmbedCurves()"
    ),
    "show sample:wake; subtract a uniform stream of (1, -0.5)": (
        f"{WAKE} | Calculate(expression='f - [1, -0.5]') | EmbedVectorField()"
    ),
    "show sample:abc; subtract the mean flow": f"{ABC} | Calculate(expression='f - mean(f)') | EmbedVectorField()",
    "show sample:wake; subtract the time mean": f"{WAKE} | ReduceTime(how='anomaly') | EmbedVectorField()",
}


@pytest.mark.parametrize("request_text", REQUESTS)
def test_a_request_about_a_flow_runs_what_it_says(study, request_text):
    assert_runs(last_reply(planning(study), *request_text.split("; ")), [REQUESTS[request_text]])


def test_the_mean_flow_of_a_series_is_offered_as_its_time_mean(study):
    reply = last_reply(planning(study), "show sample:wake", "subtract the mean flow")
    assert is_draft(reply)
    assert_plans(reply, [f"{WAKE} | ReduceTime(how='anomaly') | EmbedVectorField()"])
