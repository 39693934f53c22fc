<!-- Pages arrive whole and in order from a server that is slow, limits its rate, fails, and cuts
     its replies short. A page of 250 rows takes three requests or more. -->
<scenario name="a bad server" ranks="2">
  <pages name="slow" per-rank="12" window="4" slowness="5ms"/>
  <pages name="rate limit" per-rank="12" rate-limit="10" period="10ms" backoff="2ms" tries="100"/>
  <pages name="failing" per-rank="6" rows-per-page="250" failing="20%" cutting="20%" backoff="1ms"
         tries="100"/>
  <pages name="truncating" per-rank="4" truncate-above="30"/>
</scenario>
