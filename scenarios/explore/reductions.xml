<!-- For tutti explore: on hosts with one switch, the reductions whose bits depend most on the order
     of their folds. -->
<scenario name="reductions" ranks="9" sim-only="true">
  <collective op="all_reduce" bytes="1KiB" dtype="bfloat16" redop="avg"/>
  <collective op="all_reduce" bytes="1KiB" reproducible="true"/>
  <collective op="reduce_scatter" count="20" dtype="float16"/>
</scenario>
