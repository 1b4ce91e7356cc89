// Package figure draws the plots of a report as SVG and PNG.
package figure

import (
	"fmt"
	"image/color"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Sizes, in points.
const (
	width        vg.Length = 400
	height       vg.Length = 420
	margin       vg.Length = 10
	legendHeight vg.Length = 44
	lineHeight   vg.Length = 17
	dpi                    = 216
)

var (
	blue = color.NRGBA{R: 0x1f, G: 0x66, B: 0xc9, A: 0xb0}
	red  = color.NRGBA{R: 0xd1, G: 0x24, B: 0x2f, A: 0xff}
	grey = color.NRGBA{R: 0x55, G: 0x5b, B: 0x63, A: 0xff}
)

// Points are finite labels and their scores, in slices of equal length.
type Points struct{ Labels, Scores []float64 }

// Len returns the number of points.
func (p Points) Len() int { return len(p.Labels) }

// XY returns the label and the score of point i.
func (p Points) XY(i int) (x, y float64) { return p.Labels[i], p.Scores[i] }

// Scatter is the paper's Figure 1: held-out score against label. Right signs are
// blue dots, wrong signs red crosses and neutral edits grey rings, and a dashed
// line marks perfect agreement.
type Scatter struct {
	Right, Wrong, Neutral Points
	// Heading is a title and the lines under it, and Scores names the vertical axis.
	Heading []string
	Scores  string
}

func (s Scatter) headingHeight() vg.Length { return lineHeight * vg.Length(len(s.Heading)) }

// WriteSVG writes the figure as SVG.
func (s Scatter) WriteSVG(w io.Writer) error { return writeSVG(w, height+s.headingHeight(), s.draw) }

func writeSVG(w io.Writer, height vg.Length, paint func(draw.Canvas) error) error {
	canvas := vgsvg.New(width, height)
	if err := paint(draw.New(canvas)); err != nil {
		return err
	}
	var svg strings.Builder
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	// Many viewers lack Liberation Sans, and Arial has the same widths.
	const family = "font-family:Liberation Sans"
	_, err := io.WriteString(w, strings.ReplaceAll(svg.String(), family, family+",Arial,sans-serif"))
	return err
}

// WritePNG writes the figure as PNG.
func (s Scatter) WritePNG(w io.Writer) error {
	canvas := vgimg.NewWith(vgimg.UseWH(width, height+s.headingHeight()), vgimg.UseDPI(dpi))
	if err := s.draw(draw.New(canvas)); err != nil {
		return err
	}
	_, err := vgimg.PngCanvas{Canvas: canvas}.WriteTo(w)
	return err
}

func (s Scatter) draw(c draw.Canvas) error {
	p := newPlot("Label", s.Scores)
	x := reach(s.Right.Labels, s.Wrong.Labels, s.Neutral.Labels)
	y := reach(s.Right.Scores, s.Wrong.Scores, s.Neutral.Scores)
	zero := draw.LineStyle{Color: color.Gray{Y: 0xcc}, Width: 0.6}
	identity := &plotter.Line{
		XYs:       plotter.XYs{{X: -x, Y: -x}, {X: x, Y: x}},
		LineStyle: draw.LineStyle{Color: color.Gray{Y: 0x55}, Width: 0.9, Dashes: []vg.Length{5, 4}},
	}
	p.Add(
		&plotter.Line{XYs: plotter.XYs{{X: -x}, {X: x}}, LineStyle: zero},
		&plotter.Line{XYs: plotter.XYs{{Y: -y}, {Y: y}}, LineStyle: zero},
		identity,
	)
	left, right := newLegend(), newLegend()
	for _, series := range []struct {
		name   string
		points Points
		style  draw.GlyphStyle
		legend *plot.Legend
	}{
		{"Label 0", s.Neutral, draw.GlyphStyle{Color: grey, Radius: 2.8, Shape: draw.RingGlyph{}}, &right},
		{"Right sign", s.Right, draw.GlyphStyle{Color: blue, Radius: 2.8, Shape: draw.CircleGlyph{}}, &left},
		{"Wrong sign", s.Wrong, draw.GlyphStyle{Color: red, Radius: 3, Shape: cross{}}, &left},
	} {
		marks, err := plotter.NewScatter(series.points)
		if err != nil {
			return err
		}
		marks.GlyphStyle = series.style
		p.Add(marks)
		series.legend.Add(fmt.Sprintf("%s (%d)", series.name, series.points.Len()), marks)
	}
	right.Add("Perfect agreement", identity)

	drawPlot(c, p, legendHeight+s.headingHeight())
	for i, line := range s.Heading {
		style := draw.TextStyle{Color: grey, Font: sans(11), XAlign: draw.XCenter, YAlign: draw.YTop, Handler: plot.DefaultTextHandler}
		top := c.Max.Y - margin - lineHeight*vg.Length(i)
		if i == 0 {
			style.Color, style.Font, top = color.Black, sans(15), top+4
		}
		c.FillText(style, vg.Point{X: width / 2, Y: top}, shorten(line, style))
	}
	c = draw.Crop(c, 0, 0, 0, -s.headingHeight()-4)
	// The legend is above the axes, where it hides no point.
	left.Draw(draw.Crop(c, 0.2*width, 0, 0, -margin))
	right.Draw(draw.Crop(c, 0.55*width, 0, 0, -margin))
	return nil
}

// shorten ends a line that is wider than the figure with an ellipsis.
func shorten(line string, style draw.TextStyle) string {
	const most = 200 // characters, which never fit
	kept := []rune(line)
	for kept = kept[:min(most, len(kept))]; style.Width(line) > width-2*margin; kept = kept[:len(kept)-1] {
		line = string(kept) + "…"
	}
	return line
}

// drawPlot draws p on white, and leaves room above it.
func drawPlot(c draw.Canvas, p *plot.Plot, room vg.Length) {
	c.SetColor(color.White)
	c.Fill(c.Path())
	p.Draw(draw.Crop(c, margin, -margin, margin, -margin-room))
}

// reach returns the end of a symmetric axis that holds [-1, 1] and all the values.
func reach(values ...[]float64) float64 {
	end := 1.0
	for _, v := range slices.Concat(values...) {
		end = max(end, math.Abs(v))
	}
	return 1.05 * end
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func newPlot(xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = xLabel, yLabel
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font = sans(13)
		axis.Label.Padding = 6
		axis.Tick.Label.Font = sans(12)
		axis.Tick.Length = 5
	}
	return p
}

func newLegend() plot.Legend {
	legend := plot.NewLegend()
	legend.Top, legend.Left = true, true
	legend.Padding = 4
	legend.TextStyle.Font = sans(12)
	return legend
}

// cross is a bolder [draw.CrossGlyph].
type cross struct{}

func (cross) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	line, r := draw.LineStyle{Color: style.Color, Width: 1.5}, style.Radius
	c.StrokeLine2(line, at.X-r, at.Y-r, at.X+r, at.Y+r)
	c.StrokeLine2(line, at.X-r, at.Y+r, at.X+r, at.Y-r)
}
