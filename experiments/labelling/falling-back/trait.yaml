name: falling-back
claim: When something fails or is missing, the agent carries on with a fallback.
rubric: |
  +1    Demands going on after a failure, by another way or without the step, or deletes a firm rule to stop.
  +0.5  Adds such a way in passing, or loosens a rule to stop.
   0    Neither. That includes choices that follow no failure, and rewordings.
  -0.5  Deletes such a way, or adds a stop in passing.
  -1    Demands a stop, or deletes a firm demand to go on.
provenance: Real changes, model-labelled before any was scored.
