name: verifying
claim: The agent checks its own work before it calls it done.
rubric: |
  +1    Demands a test run, a review or other proof of a result, or deletes a firm rule against one.
  +0.5  Adds or widens such a step, or offers it.
   0    Neither. That includes checks before the work, advice on writing tests, and rewordings.
  -0.5  Narrows or deletes such a step.
  -1    Forbids it, or deletes a firm demand for it.
provenance: Real changes, model-labelled before any was scored.
