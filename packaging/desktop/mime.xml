<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tflite">
    <comment>TensorFlow Lite model</comment>
    <icon name="tensorstep"/>
    <glob pattern="*.tflite"/>
    <magic priority="50">
      <match type="string" offset="4" value="TFL3"/>
    </magic>
  </mime-type>
</mime-info>
