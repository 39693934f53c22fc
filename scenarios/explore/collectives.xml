<!-- For tutti explore: every operation, with the algorithm left to the seed. The cluster has two
     spines, so that some cut links have a way round. -->
<scenario name="every collective" sim-only="true">
  <vary name="op" values="all_reduce all_gather reduce_scatter broadcast reduce gather scatter all_to_all all_gather_v all_to_all_v sendrecv barrier"/>
  <topology preset="cluster" nodes="6" gpus_per_node="2" nics="1" leaf_nodes="2" spines="2"/>
  <collective op="${op}" bytes="4KiB"/>
</scenario>
