<solr>
  <metrics enabled="false"/>
  <solrcloud>
    <str name="host">127.0.0.1</str>
    <int name="hostPort">${port}</int>
    <str name="hostContext">solr</str>
    <!-- How long a killed node still counts as live. -->
    <int name="zkClientTimeout">10000</int>
  </solrcloud>
</solr>
