<?xml version="1.0" encoding="UTF-8"?>
<catalog>
  <book code="b1">
    <title>The Mill on the Floss</title>
    <author>George Eliot</author>
    <subject>rivers</subject>
    <subject>families</subject>
  </book>
  <book code="b2">
    <title>Persuasion</title>
    <author>Jane Austen</author>
    <subject>the navy</subject>
    <subject>families</subject>
  </book>
</catalog>
