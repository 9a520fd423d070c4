<solr>
  <metrics enabled="false"/>
</solr>
