<!-- For tutti explore: ranks that want more uids than there are, so that each uid that comes free
     finds a taker. The clocks may be far off, and the second task hands its uids on often. -->
<scenario name="contested leases" ranks="6" sim-only="true">
  <claim pattern="e.[0:2].[0:4]" per-rank="2" spread="5s" drift="20%"/>
  <claim pattern="e.[0:8]" per-rank="3" rounds="4" hold="2s"/>
</scenario>
