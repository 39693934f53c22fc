<?xml version="1.0" encoding="UTF-8"?>
<!-- What the race costs at 1,000 peers that are 50 ms apart, if they start at once or over minutes. -->
<scenario name="1,000 peers" sim-only="true">
  <vary name="spread" values="0 5min"/>
  <topology preset="cluster" nodes="1000" gpus_per_node="1" leaf_nodes="1000" nic_bw="100Mb/s"
            fabric="tcp" fabric_latency="25ms"/>
  <claim method="check-then-declare" pattern="ffn.[0:32].[0:256]" spread="${spread}" startup="10s"
         ttl="10min" allow-collisions="true"/>
</scenario>
