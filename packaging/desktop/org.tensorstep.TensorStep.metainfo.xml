<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.tensorstep.TensorStep</id>
  <name>TensorStep</name>
  <summary>See, step through and debug TensorFlow Lite models</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <description>
    <p>
      TensorStep draws a TensorFlow Lite (LiteRT) model as a graph, runs it one node at a time, and keeps every tensor
      for inspection. It shows which node fails and why, whether the model fits in a device's memory, and what is slow.
    </p>
  </description>
  <launchable type="desktop-id">tensorstep.desktop</launchable>
  <provides>
    <binary>tensorstep</binary>
    <mediatype>application/x-tflite</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
