<!-- Rank 6 dies while a broadcast goes round the ring. The ranks before it finish with the right
     bits, and the others get an error that names it. -->
<scenario name="a lost rank" ranks="8" errors="allowed">
  <collective op="broadcast" algorithm="ring" bytes="1KiB">
    <fault kind="crash" rank="6" at="25us"/>
    <expect time-below="30us"/>
  </collective>
</scenario>
