<?xml version="1.0" encoding="UTF-8"?>
<!-- One uid of 100 is free, and the servers run out of attempts before they draw it. -->
<scenario name="nearly full grid" ranks="8">
  <claim method="check-then-declare" pattern="e.[0:100]" taken="99"/>
</scenario>
