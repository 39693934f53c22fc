<!-- A pause, a slow rank and a lossy sender each cost an all-reduce time, and never a bit. -->
<scenario name="stragglers" ranks="4">
  <collective name="healthy" op="all_reduce" algorithm="ring" bytes="1MiB"/>
  <collective name="paused" op="all_reduce" algorithm="ring" bytes="1MiB">
    <fault kind="pause" rank="2" at="50us" for="1ms"/>
  </collective>
  <collective name="slow" op="all_reduce" algorithm="ring" bytes="1MiB">
    <fault kind="slow" rank="2" speed="25%"/>
  </collective>
  <collective name="lossy" op="all_reduce" algorithm="ring" bytes="1MiB">
    <fault kind="drop" from="2" chance="50%"/>
  </collective>
</scenario>
