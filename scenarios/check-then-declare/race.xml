<?xml version="1.0" encoding="UTF-8"?>
<!-- Two servers look up before either declares, and end up with the same uid. -->
<scenario name="two servers race" ranks="2" sim-only="true">
  <claim method="check-then-declare" pattern="e.[0:8].[0:8]" per-rank="8"/>
  <expect failure="two holders"/>
</scenario>
