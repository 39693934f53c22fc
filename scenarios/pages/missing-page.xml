<!-- A page that cannot be had is an error, and status 404 is not tried again. -->
<scenario name="a missing page" ranks="1" sim-only="true">
  <pages per-rank="8" missing="5"/>
  <expect failure="gives up on page 5 at a fault that will not pass"/>
</scenario>
