<?xml version="1.0" encoding="UTF-8"?>
<!-- A GPU's only cable is down for half of every 100 us. There is no way round it, so the ring moves
     in the other halves, and takes about twice as long. -->
<scenario name="flapping NIC" sim-only="true">
  <topology preset="dgx-h100" nodes="4" gpus_per_node="1"/>
  <collective name="healthy" op="all_reduce" algorithm="ring" bytes="8MiB">
    <golden algorithm="ring" channels="1" chunk="0" groups="size=1" digest="7477526d0dd8da77" time="275.292381us" tolerance="1%"/>
  </collective>
  <collective name="flapping" op="all_reduce" algorithm="ring" bytes="8MiB">
    <fault kind="flap" link="node2.nic0:leaf0" period="100us" for="1s"/>
    <golden algorithm="ring" channels="1" chunk="0" groups="size=1" digest="7477526d0dd8da77" time="574.292381us" tolerance="1%"/>
  </collective>
</scenario>
