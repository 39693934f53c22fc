<!-- One uplink falls to a quarter of its rate. The fabric does not route round a link that is only
     slow, so every round of the exchange that crosses it waits for it. -->
<scenario name="slow spine" sim-only="true">
  <topology preset="dgx-h100" nodes="16" oversubscription="2"/>
  <collective name="healthy" op="all_to_all" algorithm="pairwise" bytes="64MiB" data="false">
    <expect time-below="4ms"/>
  </collective>
  <collective name="slow" op="all_to_all" algorithm="pairwise" bytes="64MiB" data="false">
    <fault at="40us" link="leaf0:spine1" bandwidth="25%"/>
    <expect time-above="9ms" time-below="11ms"/>
  </collective>
</scenario>
