<!-- For tutti explore: fetching from a server with every vice. The explorer's faults may outlast
     the tries, so a rank may give up, but only with good cause. -->
<scenario name="pages under faults" ranks="3" sim-only="true">
  <pages per-rank="10" window="3" slowness="2s" request-timeout="3s" may-give-up="true"/>
  <pages per-rank="6" rows-per-page="150" window="2" slowness="1s" request-timeout="2s" tries="6"
         failing="10%" cutting="10%" rate-limit="5" truncate-above="60" patience="15s"
         may-give-up="true"/>
</scenario>
