<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<qgis version="3.22.0" styleCategories="Symbology|Fields|Forms|Actions|MapTips|AttributeTable|LayerConfiguration">
  <renderer-v2 type="categorizedSymbol" attr="{{ field }}" symbollevels="1">
    <categories>
      {%- for value in colours %}
      <category symbol="{{ loop.index0 }}" value="{{ value }}" label="{{ value | replace('_', ' ') }}" render="true"/>
      {%- endfor %}
    </categories>
    <symbols>
      {%- for value, colour in colours.items() %}
      <symbol name="{{ loop.index0 }}" type="{{ 'line' if is_line else 'marker' }}" alpha="1">
        <layer class="{{ 'SimpleLine' if is_line else 'SimpleMarker' }}" pass="{{ loop.revindex0 }}" enabled="1">
          <Option type="Map">
            {%- if is_line %}
            <Option name="line_color" value="{{ colour }},255" type="QString"/>
            <Option name="line_width" value="0.8" type="QString"/>
            {%- else %}
            <Option name="name" value="circle" type="QString"/>
            <Option name="color" value="{{ colour }},255" type="QString"/>
            <Option name="outline_color" value="255,255,255,255" type="QString"/>
            <Option name="size" value="{{ 3.8 if value in urgent else 2.4 }}" type="QString"/>
            {%- endif %}
          </Option>
        </layer>
      </symbol>
      {%- endfor %}
    </symbols>
  </renderer-v2>
  <previewExpression>{{ title }}</previewExpression>
  <attributetableconfig>
    <columns>
      {%- for name in columns | reject("in", pictures) | list + pictures %}
      <column type="field" name="{{ name }}" hidden="0" width="-1"/>
      {%- endfor %}
    </columns>
  </attributetableconfig>
  {%- if pictures %}
  <fieldConfiguration>
    {%- for name in pictures %}
    <field name="{{ name }}">
      <editWidget type="ExternalResource">
        <config>
          <Option type="Map">
            <Option name="DocumentViewer" value="1" type="int"/>
            <Option name="DocumentViewerWidth" value="420" type="int"/>
            <Option name="FileWidget" value="false" type="bool"/>
            <Option name="RelativeStorage" value="2" type="int"/>
            <Option name="PropertyCollection" type="Map">
              <Option name="name" value="" type="QString"/>
              <Option name="properties" type="Map">
                <Option name="propertyRootPath" type="Map">
                  <Option name="active" value="true" type="bool"/>
                  <Option name="expression" value="{{ folder }}" type="QString"/>
                  <Option name="type" value="3" type="int"/>
                </Option>
              </Option>
              <Option name="type" value="collection" type="QString"/>
            </Option>
          </Option>
        </config>
      </editWidget>
    </field>
    {%- endfor %}
  </fieldConfiguration>
  <editorlayout>tablayout</editorlayout>
  <attributeEditorForm>
    {%- for name in columns %}
    <attributeEditorField name="{{ name }}" showLabel="1"/>
    {%- endfor %}
  </attributeEditorForm>
  <attributeactions>
    <defaultAction key="Canvas" value="{5d1c7a52-3b0e-4c59-9a55-0d6f3b9a7e11}"/>
    <actionsetting id="{5d1c7a52-3b0e-4c59-9a55-0d6f3b9a7e11}" type="5" name="Open its picture" action="[% {{ folder }} || '/' || &quot;picture&quot; %]">
      <actionScope id="Canvas"/>
      <actionScope id="Feature"/>
    </actionsetting>
  </attributeactions>
  <mapTip>{% filter forceescape %}{% for name in pictures %}<img width="280" src="file:///[% {{ folder | safe }} || '/' || "{{ name }}" %]">{% endfor %}{% endfilter %}</mapTip>
  {%- endif %}
</qgis>
