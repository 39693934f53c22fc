<?xml version="1.0" encoding="UTF-8"?>
<!-- Two nodes under each of two leaves. Flows leave a cut uplink for the other spine, and return
     when it heals. With the leaf's other uplink cut too, they wait. The bits never change. -->
<scenario name="cut uplink" sim-only="true">
  <topology preset="dgx-h100" nodes="4" gpus_per_node="1" leaf_nodes="2" spines="2"/>
  <collective name="healthy" op="all_to_all" algorithm="direct" bytes="4MiB">
    <golden algorithm="direct" channels="1" chunk="0" groups="size=1" digest="4397eb25e0ab5837" time="65.91456us" tolerance="1%"/>
  </collective>
  <collective name="one uplink" op="all_to_all" algorithm="direct" bytes="4MiB">
    <fault kind="cut" link="leaf0:spine0" at="20us"/>
    <golden algorithm="direct" channels="1" chunk="0" groups="size=1" digest="4397eb25e0ab5837" time="82.552747us" tolerance="1%"/>
  </collective>
  <collective name="one uplink for a while" op="all_to_all" algorithm="direct" bytes="4MiB">
    <fault kind="cut" link="leaf0:spine0" at="20us" for="30us"/>
    <golden algorithm="direct" channels="1" chunk="0" groups="size=1" digest="4397eb25e0ab5837" time="66.276374us" tolerance="1%"/>
  </collective>
  <collective name="both uplinks" op="all_to_all" algorithm="direct" bytes="4MiB">
    <fault kind="cut" link="leaf0:spine0" at="20us"/>
    <fault kind="cut" link="leaf0:spine1" at="40us" for="1ms"/>
    <golden algorithm="direct" channels="1" chunk="0" groups="size=1" digest="4397eb25e0ab5837" time="1.082552747ms" tolerance="1%"/>
  </collective>
</scenario>
