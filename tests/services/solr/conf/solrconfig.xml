<config>
  <luceneMatchVersion>9.12</luceneMatchVersion>
  <updateHandler class="solr.DirectUpdateHandler2">
    <updateLog/>
  </updateHandler>
  <requestHandler name="/select" class="solr.SearchHandler"/>

  <!-- As in _default, an unknown field becomes tokenised text, with a copy that is not. -->
  <updateProcessor name="guess" class="solr.AddSchemaFieldsUpdateProcessorFactory">
    <lst name="typeMapping">
      <str name="valueClass">java.lang.String</str>
      <str name="fieldType">text_general</str>
      <lst name="copyField">
        <str name="dest">*_str</str>
        <int name="maxChars">256</int>
      </lst>
      <bool name="default">true</bool>
    </lst>
  </updateProcessor>
  <updateProcessor name="tolerant" class="solr.TolerantUpdateProcessorFactory"/>

  <!-- Create a core or collection with property.processor=tolerant for the other one. -->
  <updateRequestProcessorChain default="true" processor="${processor:guess}">
    <processor class="solr.DistributedUpdateProcessorFactory"/>
    <processor class="solr.RunUpdateProcessorFactory"/>
  </updateRequestProcessorChain>
</config>
