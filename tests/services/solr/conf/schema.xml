<!-- What matters here of Solr's _default schema, which its jars do not hold. -->
<schema name="tests" version="1.7">
  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="strings" class="solr.StrField" multiValued="true"/>
  <fieldType name="boolean" class="solr.BoolField"/>
  <fieldType name="plong" class="solr.LongPointField"/>
  <fieldType name="pdouble" class="solr.DoublePointField"/>
  <fieldType name="_nest_path_" class="solr.NestPathField"/>
  <fieldType name="text_general" class="solr.TextField" multiValued="true">
    <analyzer>
      <tokenizer name="standard"/>
      <filter name="lowercase"/>
    </analyzer>
  </fieldType>

  <uniqueKey>id</uniqueKey>
  <field name="id" type="string" required="true"/>
  <field name="_version_" type="plong" indexed="false" stored="false"/>
  <field name="_root_" type="string" stored="false" docValues="false"/>
  <field name="_nest_path_" type="_nest_path_"/>

  <dynamicField name="*_s" type="string"/>
  <dynamicField name="*_ss" type="strings"/>
  <dynamicField name="*_b" type="boolean"/>
  <dynamicField name="*_l" type="plong"/>
  <dynamicField name="*_d" type="pdouble"/>
  <dynamicField name="*_t" type="text_general" multiValued="false"/>
  <dynamicField name="*_str" type="strings" indexed="false" stored="false" useDocValuesAsStored="false"/>
  <dynamicField name="stored_*" type="string" indexed="false" docValues="false"/>
</schema>
