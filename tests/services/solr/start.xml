<?xml version="1.0"?>
<!DOCTYPE Configure PUBLIC "-//Jetty//Configure//EN" "https://www.eclipse.org/jetty/configure_10_0.dtd">
<!-- Starts Solr on loopback, with the working folder as its home. Jetty's XmlConfiguration runs it. -->
<Configure class="org.apache.solr.embedded.JettySolrRunner">
  <Arg><SystemProperty name="user.dir"/></Arg>
  <Arg>/solr</Arg>
  <Arg type="int"><SystemProperty name="port"/></Arg>
  <Call name="start"/>
</Configure>
