<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
  <channel>
    <title>River news</title>
    <item>
      <guid>https://example.com/flood</guid>
      <title>Flood warning lifted</title>
      <pubDate>Tue, 05 Mar 2024 09:30:00 +0100</pubDate>
      <description><![CDATA[<p>The river is <b>falling</b> again.</p>]]></description>
    </item>
    <item>
      <guid>https://example.com/mill</guid>
      <title>The old mill reopens</title>
      <pubDate>Mon, 04 Mar 2024 16:00:00 GMT</pubDate>
      <description><![CDATA[<p>Tours start on <i>Saturday</i>.</p>]]></description>
    </item>
  </channel>
</rss>
